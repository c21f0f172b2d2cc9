import { fstatSync } from 'node:fs'
import { UnreadableError } from '../../model/errors.js'
import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { readInto } from './app-file.js'
import type { CommitTrail } from './commit-trail.js'
import { HEADER_BYTES, pageSizeOf, pagesInUse } from './file-header.js'
import { Mirror, type Version } from './mirror.js'
import { type AppFile, isUntouched, patiently, readMainFile, whyLogIsLost } from './steady-read.js'
import { readCommits, readEarlierLog, startOfLog, type WalCursor } from './wal.js'

/** Small enough that both sides stay in the processor's cache. */
const COMPARED_BYTES = 256 * 1024
/** The page that holds SQLite's locks is never written, and is at most this large. */
const LOCK_PAGE_BYTES = 65_536
const DAMAGED_LOG = 'its write-ahead log is damaged'
/** A log that is being reset can look damaged for an instant. */
const DAMAGED_ATTEMPTS = 5

/**
 * Finds the latest committed state of the app's database, as its differences from `known`. The mirror stays in
 * `known`, unless the file or its page size was replaced: then the state is in a new mirror. The caller must release
 * the result. `trail` gets the commits in between. Throws `UnreadableError`.
 */
export async function takeVersion(
  path: string,
  known: Version | undefined,
  trail?: CommitTrail,
): Promise<Version> {
  // With nothing new, no other step waits, and a caller that polls would starve the event loop.
  await yieldToEventLoop()
  let base = known?.mirror.isLost ? undefined : known?.mirror.hold(known)
  let damaged = 0
  try {
    await base?.mirror.moveTo(base)
    return await patiently(path, async (app) => {
      const pageSize = pageSizeOf(app.header)
      if (pageSize === undefined)
        throw new UnreadableError('the database is damaged (its page size is impossible)')
      if (base?.mirror.inode !== app.stats.ino || base.mirror.file.pageSize !== pageSize) {
        const fresh = await Mirror.roughCopy(app, pageSize)
        base?.mirror.release(base)
        base = fresh
      }
      const version = base.mirror.newVersion()
      try {
        const doubt = await catchUp(app, base, version, trail)
        damaged = doubt === DAMAGED_LOG ? damaged + 1 : 0
        if (damaged >= DAMAGED_ATTEMPTS) throw new UnreadableError(`${path} cannot be read: ${DAMAGED_LOG}`)
        return doubt ?? version.mirror.hold(version)
      } finally {
        version.mirror.release(version)
      }
    })
  } finally {
    base?.mirror.release(base)
  }
}

/** Fills `version` in, or says why it cannot be trusted. */
async function catchUp(
  app: AppFile,
  base: Version,
  version: Version,
  trail: CommitTrail | undefined,
): Promise<string | undefined> {
  const { file, scratch } = version.mirror
  const { walHeader } = app
  const resumed = walHeader && base.cursor?.header.equals(walHeader) ? base.cursor : undefined
  const isAsKnown = resumed !== undefined || isUnwritten(app, base)
  trail?.restart()
  if (trail && base.cursor && !resumed) await readEarlierLog(app.path, base.cursor, trail)
  // Beside one log, mostly a checkpoint writes to the file. But a backup that is copied over it is in no log.
  const isRewritten = resumed !== undefined && !(base.besideLog && isUntouched(base.besideLog, app.path))
  const doubt =
    isAsKnown && !isRewritten ? undefined : await readMainFile(app, scratch, () => compareFiles(app, version))
  if (doubt !== undefined) return doubt
  if (!isAsKnown) trail?.requireLeadsTo(version.mirror.file, version)
  if (!walHeader) {
    if (endsInsidePage(app, file.pageSize))
      throw new UnreadableError('the database is damaged (it is cut short)')
    version.stamp = isAsKnown ? base.stamp : app.stats
    return undefined
  }
  version.besideLog = resumed && !isRewritten ? base.besideLog : app.stats
  const start = startOfLog(walHeader, file.pageSize)
  const spare = Buffer.allocUnsafe(file.pageSize)
  const put = (page: number, bytes: Buffer): void => {
    if (page <= file.pageCount && bytes.equals(file.read(page, spare))) version.pages.delete(page)
    else version.pages.set(page, bytes)
  }
  // The file may lack the log's earlier commits, which the trail must not get again.
  const isMended = !isRewritten || (start && (await readCommits(app.path, start, put)))
  const from = resumed ?? start
  version.cursor = isMended && from && (await readCommits(app.path, from, put, trail))
  if (version.cursor && !isPossibleSize(version.cursor, app, version)) version.cursor = undefined
  version.pageCount = version.cursor?.pageCount ?? version.pageCount
  return whyLogIsLost(app) ?? (version.cursor ? undefined : DAMAGED_LOG)
}

/** The mirror would fill the page up with zeros. Bytes after the last page in use do no harm. */
function endsInsidePage({ stats, header }: AppFile, pageSize: number): boolean {
  const pages = Number(stats.size) / pageSize
  if (Number.isInteger(pages)) return false
  return header.length < HEADER_BYTES || pagesInUse(header, Math.ceil(pages)) > pages
}

/** SQLite makes the same test at a checkpoint. Without it, a damaged commit could make the mirror huge. */
function isPossibleSize({ pageCount = 0, frames }: WalCursor, { stats }: AppFile, known: Version): boolean {
  const { pageSize } = known.mirror.file
  const stored = Math.max(known.pageCount * pageSize, Number(stats.size))
  return pageCount * pageSize <= stored + frames * pageSize + LOCK_PAGE_BYTES
}

/** The header's change counter can stand still, and a network's file times can lag, so both must agree. */
function isUnwritten({ path, header }: AppFile, { stamp, mirror }: Version): boolean {
  if (!stamp || !isUntouched(stamp, path)) return false
  return header.equals(mirror.file.read(1).subarray(0, header.length))
}

async function compareFiles({ descriptor }: AppFile, version: Version): Promise<void> {
  const { file } = version.mirror
  const { pageSize } = file
  version.pageCount = Math.ceil(fstatSync(descriptor).size / pageSize)
  const step = Math.min(COMPARED_BYTES / pageSize, version.pageCount)
  const [theirs, ours] = [Buffer.allocUnsafe(step * pageSize), Buffer.allocUnsafe(step * pageSize)]
  for (let first = 1; first <= version.pageCount; first += step) {
    await yieldToEventLoop()
    if (readInto(descriptor, theirs, (first - 1) * pageSize).equals(file.read(first, ours))) continue
    for (let page = first; page < first + step && page <= version.pageCount; page++) {
      const [from, to] = [(page - first) * pageSize, (page - first + 1) * pageSize]
      if (theirs.compare(ours, from, to, from, to) !== 0) version.pages.set(page, theirs.subarray(from, to))
    }
  }
}
