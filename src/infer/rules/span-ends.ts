// An end that always lay an hour after the sent start looks like that start in another zone. Older rows may show that
// the span's length varies.
import { latest } from '../../judge/ledger.js'
import { parseTime } from '../../judge/values/time.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { wordsOf } from './names.js'
import type { Named } from './value-origin.js'

export function askAboutSpanEnds(evidence: KindEvidence, rules: readonly DraftRule[]): void {
  for (const rule of rules) {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (named?.isEffect) askIfSpanEnd(evidence, named, rule)
  }
}

function askIfSpanEnd({ misses, schema }: KindEvidence, { table, rows }: Named, rule: DraftRule): void {
  const terms = Object.entries(allTerms(rule)).flatMap(([name, term]) => {
    const [, param] = /"param":"([^"]+)"/.exec(JSON.stringify(term)) ?? []
    const isZoned = wordsOf(name).some((word) => /^(utc|gmt|local|tz)$/.test(word))
    return param && !isZoned ? [{ name, param }] : []
  })
  const timeIn = (row: Row, name: string): number => {
    const time = parseTime(plain(cell(row, name)))
    return time && !time.dateOnly ? time.wall - (time.offset ?? 0) : Number.NaN
  }
  for (const start of terms)
    for (const end of terms.filter(({ param }) => param === start.param)) {
      const spanOf = (row: Row): number => timeIn(row, end.name) - timeIn(row, start.name)
      const [span = 0, other] = new Set(rows.flat().map(latest).map(spanOf))
      if (
        span > 0 &&
        other === undefined &&
        schema.rowsOf(table).some((row) => Math.abs(spanOf(row) - span) > 0)
      )
        misses.add(
          `${table.name}.${end.name} always lay ${span / 60_000} minutes after ${start.name}, and in older rows it does not. Accept this if every such write gives that length`,
        )
    }
}
