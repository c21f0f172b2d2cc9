import { fstatSync, writeFileSync } from 'node:fs'

let failure: Error | undefined

/** Keeps a stream that fails from ending the process. */
export function guardStreams(): void {
  process.stderr.on('error', () => undefined)
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader that has left, as `head` does, has all that it wants.
    if (error.code === 'ENOSPC' || error.code === 'EDQUOT' || error.code === 'EFBIG') failure ??= error
  })
  // After a plain stat of a pipe, Node 20 stops following links to modules, which breaks a pnpm install.
  if (fstatSync(1, { bigint: true }).isFile()) process.stdout._write = writeWhole
}

/** Waits until all is written. Gives the error if stdout had no room for it. */
export async function flushStreams(): Promise<Error | undefined> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write('', done))
  return failure
}

/** Node takes a short write to a file, which is the first sign of a full disk, for a whole one. */
function writeWhole(chunk: Buffer, _: unknown, done: (error?: Error) => void): void {
  try {
    writeFileSync(1, chunk)
  } catch (error) {
    return done(error as Error)
  }
  done()
}
