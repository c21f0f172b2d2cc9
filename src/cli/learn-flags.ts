import { type Command, InvalidArgumentError, Option } from 'commander'
import { InputError } from '../model/errors.js'

/** Declares a flag of OpenAdapt's only to refuse it by name. */
export function refuseFlag(command: Command, flag: string, hint: string): void {
  const refuse = (): never => {
    throw new InputError('unsupported', `${flag} is not supported`, hint)
  }
  command.addOption(new Option(`${flag} <file>`).hideHelp().argParser(refuse))
}

export function wholeNumber(value: string): number {
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value)
  throw new InvalidArgumentError('Give a whole number of at least 1.')
}
