import { isBytes, isNumber, textOf } from '../../model/value.js'
import { type Dialect, quoted, UNSOUND, unicodeEscapes } from '../script/dialect.js'
import { quote } from './values.js'

const GUARD = 'temp.readback_undo'

const requiring = (condition: string): string => `INSERT OR ROLLBACK INTO ${GUARD} VALUES (${condition});`

export const dialect: Dialect = {
  column: quote,
  literal(value) {
    if (isNumber(value)) return value.num.replace('Infinity', '9e999')
    if (isBytes(value)) return `x'${value.hex}'`
    const text = textOf(value)
    // SQLite's own strings have no escapes.
    return unicodeEscapes(text) === text
      ? quoted(text)
      : `json_extract(${quoted(unicodeEscapes(JSON.stringify(text)))}, '$')`
  },
  holds: (column, value) => `${quote(column.name)} = ${dialect.literal(value, column)} COLLATE BINARY`,
  overriding: '',
  // The rollback takes this table with it, so that no later statement can run.
  stillSound: `NOT EXISTS (SELECT 1 FROM ${GUARD} WHERE NOT holds)`,
  script: (steps) =>
    [
      'BEGIN IMMEDIATE;',
      // If the database was busy, the client goes on with no transaction. This opens one then.
      'SAVEPOINT readback;',
      `CREATE TABLE ${GUARD} (holds CONSTRAINT ${quote(UNSOUND)} CHECK (holds));`,
      // A table's own ON CONFLICT REPLACE would remove a row that is in the way.
      ...steps.map((step) =>
        'runs' in step
          ? `${step.runs.replace(/^(INSERT|UPDATE)/, '$1 OR ABORT')};`
          : requiring(step.requires),
      ),
      // A condition that ended in an error has left no row.
      requiring(`(SELECT count(*) FROM ${GUARD}) = ${steps.filter((step) => 'requires' in step).length}`),
      `DROP TABLE ${GUARD};`,
      'COMMIT;',
    ].join('\n'),
}
