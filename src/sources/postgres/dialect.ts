import { isBytes, textOf } from '../../model/value.js'
import { type Dialect, quoted, UNSOUND, unicodeEscapes } from '../script/dialect.js'
import { quoteName, SETTINGS } from './connection.js'

/** Those under which the values were read. With row security off, a policy is an error and hides no row. */
const READ_UNDER = [
  'row_security',
  'timezone',
  'datestyle',
  'intervalstyle',
  'extra_float_digits',
  'lc_monetary',
] as const

export const dialect: Dialect = {
  column: quoteName,
  // A literal with no type takes that of its column.
  literal(value) {
    const text = isBytes(value) ? `\\x${value.hex}` : textOf(value)
    const escaped = unicodeEscapes(text.replaceAll('\\', '\\\\'))
    return escaped === text ? quoted(text) : `E${quoted(escaped)}`
  },
  // Not every type has an equality, but each has a text.
  holds(column, value) {
    const name = quoteName(column.name)
    return `${name}::text = coalesce(${dialect.literal(value, column)}, ${name})::text COLLATE "C"`
  },
  overriding: ' OVERRIDING SYSTEM VALUE',
  script(steps) {
    const body = steps
      .map((step) =>
        'runs' in step
          ? `${step.runs};`
          : `IF NOT (${step.requires}) THEN RAISE EXCEPTION '%', unsound; END IF;`,
      )
      .join('\n')
    let tag = '$undo$'
    while (body.includes(tag)) tag = `${tag.slice(0, -1)}_$`
    return [
      "SET client_encoding = 'UTF8';",
      'BEGIN ISOLATION LEVEL SERIALIZABLE;',
      ...READ_UNDER.map((name) => `SET LOCAL ${name} = ${quoted(SETTINGS[name])};`),
      `DO ${tag}\n#variable_conflict use_column\nDECLARE unsound text := ${quoted(UNSOUND)};\nBEGIN\n${body}\nEND ${tag};`,
      'COMMIT;',
    ].join('\n')
  },
}
