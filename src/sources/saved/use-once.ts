import { randomUUID } from 'node:crypto'
import { appendFile, readFile, realpath } from 'node:fs/promises'
import { PRIVATE } from '../../files/write-atomic.js'
import { InputError, messageOf } from '../../model/errors.js'
import { CAPTURE_AGAIN } from './baseline-file.js'

/**
 * Claims a baseline, or refuses it. The `.used` file beside it lists every capture that was used at this
 * path, so a new capture works while a restored old one does not. Appends are atomic, and the first wins.
 */
export async function useOnce(file: string, executionId: string): Promise<void> {
  const claim = `${executionId} ${randomUUID()}`
  let claims: string[]
  try {
    const marker = `${await realpath(file)}.used`
    await appendFile(marker, `\n${claim}\n`, { mode: PRIVATE, flush: true })
    claims = (await readFile(marker, 'utf8')).split('\n')
  } catch (error) {
    const problem = `cannot mark the baseline as used: ${messageOf(error)}`
    throw new InputError('file-unwritable', problem, 'Keep it in a folder that can be written.', { file })
  }
  if (claims.find((line) => line.startsWith(`${executionId} `)) !== claim) {
    throw new InputError('baseline-used', 'the baseline has already been used', CAPTURE_AGAIN, { file })
  }
}
