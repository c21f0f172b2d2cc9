import { InputError } from '../../model/errors.js'

/** The secret in the environment variable that a `*_env` key names. */
export function secret(variable: string): string {
  const value = process.env[variable]
  if (value) return value
  throw new InputError(
    'secret-not-set',
    `the environment variable ${variable} is ${value === undefined ? 'not set' : 'empty'}`,
    `Set ${variable} to the secret that the verifier reads with, then run again.`,
  )
}
