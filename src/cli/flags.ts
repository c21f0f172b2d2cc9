import { InvalidArgumentError } from 'commander'
import { InputError } from '../model/errors.js'

export const DB_HELP = 'sqlite:PATH, postgres://…, mysql://…, or the path of a SQLite file'
export const JSON_HELP = 'print one JSON object on stdout, and all else on stderr'
export const BIND_HELP = "the proxy's IP address (default: 127.0.0.1); whoever can reach it reaches the app"

/** The parser of a flag that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value]
}

export function amountOf(unit: string, max: number): (value: string) => number {
  return (value) => {
    if (/^\d*\.?\d+$/.test(value) && Number(value) <= max) return Number(value)
    throw new InvalidArgumentError(`Give a number of ${unit}, at most ${max}.`)
  }
}

export const seconds = amountOf('seconds', 604_800)

export function positiveSeconds(value: string): number {
  if (seconds(value) > 0) return Number(value)
  throw new InvalidArgumentError('Give more than 0 seconds.')
}

export function wholeNumber(min: number, max: number, what = 'a number'): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value)
    throw new InvalidArgumentError(`Give ${what} from ${min} to ${max}.`)
  }
}

export const port = wholeNumber(0, 65_535, 'a port')

/** An unset shell variable must not pass for a flag that was left out. */
export function nonEmpty(value: string): string {
  if (value !== '') return value
  throw new InvalidArgumentError('It is empty.')
}

export function usageError(problem: string, hint: string): InputError {
  return new InputError('usage', problem, hint)
}
