// Older rows may hold mails whose links still open an account, as `https://app.example/i/TOKEN` does.
import { withoutTokens } from '../contract/route-mask.js'
import { mapValues } from '../model/collections.js'
import { isJson, type Row } from '../model/value.js'
import type { RecordedDatabase } from './recording.js'
import { SECRET } from '../masking/secrets.js'

/** In JSON, a slash may be escaped. */
const LINK = /(:(?:\\?\/){2}[\w.:-]+)((?:\\?\/[\w.~%+=-]*)+)/g

/** Gives the function that masks the random parts of links' paths. Those of the save stay, since its check may have to follow them. */
export function linkMasker({ period }: RecordedDatabase, sent: readonly string[]): (row: Row) => Row {
  const segmentsOf = (text: string): string[] => text.match(/[\w.~%+=-]{16,}/g) ?? []
  const own = new Set([JSON.stringify(period.changes), ...sent].flatMap(segmentsOf))
  const masked = (text: string): string =>
    text.replace(
      LINK,
      (_, host: string, path: string) =>
        host +
        path.replace(/[^\\/]+/g, (segment) =>
          own.has(segment) || withoutTokens(segment) === segment ? segment : SECRET,
        ),
    )
  return (row) =>
    mapValues(row, (value) => {
      if (isJson(value)) return { json: masked(value.json) }
      return typeof value === 'string' ? masked(value) : value
    })
}
