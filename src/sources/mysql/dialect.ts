import { isBytes, isNumber, textOf } from '../../model/value.js'
import { type Dialect, quoted, UNSOUND, unicodeEscapes } from '../script/dialect.js'
import { quoteName, quoteText } from './connection.js'

const SOUND = '@readback_sound'

export function textLiteral(text: string): string {
  return unicodeEscapes(text) === text && !text.includes('\\') ? quoted(text) : quoteText(text)
}

export const dialect: Dialect = {
  column: quoteName,
  literal(value, { type }) {
    if (isBytes(value)) return `x'${value.hex}'`
    if (!isNumber(value)) return textLiteral(textOf(value))
    if (!type.startsWith('float')) return value.num
    return (type === 'float32' ? Math.fround(Number(value.num)) : Number(value.num)).toExponential()
  },
  holds(column, value) {
    const [name, literal] = [quoteName(column.name), dialect.literal(value, column)]
    const isText = ['text', 'char', 'json'].includes(column.type)
    return isText
      ? `CAST(CONVERT(${name} USING utf8mb4) AS BINARY) = CAST(${literal} AS BINARY)`
      : `${name} = ${literal}`
  },
  overriding: '',
  stillSound: SOUND,
  script: (steps) =>
    [
      "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO';",
      'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;',
      'START TRANSACTION;',
      `SET ${SOUND} = TRUE;`,
      // A condition that ends in an error must leave the flag false.
      ...steps.map((step) =>
        'runs' in step
          ? `${step.runs};`
          : `SET @readback_was = ${SOUND}, ${SOUND} = FALSE; SET ${SOUND} = @readback_was AND ${step.requires};`,
      ),
      `SET @readback_end = IF(${SOUND}, 'COMMIT', 'DO 0');`,
      'PREPARE readback_end FROM @readback_end;',
      'EXECUTE readback_end;',
      'ROLLBACK;',
      `SELECT IF(${SOUND}, 'readback: the rows are back', ${quoted(UNSOUND)}) AS outcome;`,
    ].join('\n'),
}
