import type { Write } from '../../judge/judge.js'
import { covers, type Span } from '../../judge/write.js'
import type { Judgment } from '../../model/judgment.js'
import type { Period } from '../../model/observation.js'
import { judgeWithReads } from '../../monitor/judge-with-reads.js'
import { surfaceImages } from '../../monitor/read-surfaces.js'
import type { OpenWrite } from './episode.js'
import type { PinnedImage } from './images.js'
import type { Scene } from './timeline.js'

export interface Finding {
  readonly judgment: Judgment
  /** The other writes that were open at some time when this one was. */
  readonly neighbours: readonly OpenWrite[]
  /** A write that could not be judged was in flight together with it. */
  readonly hasUnjudgedCompanion: boolean
  /** Those in which it was open. */
  readonly periods: readonly Period[]
}

/** Judges the writes that are due, in one call, together with all that overlap them. */
export async function judgeScene(
  scene: Scene,
  due: readonly OpenWrite[],
  writeOf: (episode: OpenWrite) => Write | undefined,
  image: PinnedImage,
): Promise<Map<OpenWrite, Finding>> {
  const all = [...scene.spans].map(([episode, span]) => ({ episode, span, write: writeOf(episode) }))
  const wanted = all.filter(({ episode }) => due.includes(episode))
  const involved = all.filter((one) => wanted.some(({ span }) => overlap(span, one.span)))
  const judged = involved.flatMap(({ write, ...rest }) => (write ? [{ ...rest, write }] : []))
  const unjudged = involved.filter(({ write }) => !write)
  const periods = scene.periods.map(
    (period, at): Period =>
      unjudged.some(({ span }) => covers(span, at)) ? { ...period, unjudgedWrites: true } : period,
  )
  const writes = judged.map(({ span, write }) => ({ ...write, periods: span }))
  const surfaces = judged.map(({ episode }) => surfaceImages(episode.surfacesBefore, episode.surfacesAfter))
  const { judgments } = await judgeWithReads(writes, { periods, reads: {}, surfaces }, image)
  const findings = wanted.map(({ episode, span }): [OpenWrite, Finding] => [
    episode,
    {
      judgment: judgments[judged.findIndex((one) => one.episode === episode)]!,
      neighbours: involved.flatMap((one) =>
        one.episode !== episode && overlap(span, one.span) ? one.episode : [],
      ),
      hasUnjudgedCompanion: unjudged.some((one) => one.span.first === span.first),
      periods: periods.slice(span.first, span.last + 1),
    },
  ])
  return new Map(findings)
}

function overlap(a: Span, b: Span): boolean {
  return a.first <= b.last && b.first <= a.last
}
