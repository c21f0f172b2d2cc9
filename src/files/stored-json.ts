import type { z } from 'zod'
import { InputError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'

/** Reads a JSON file that readback wrote for itself. The message quotes nothing, as the file may hold record values. */
export function parseStored<T>(text: string, file: string, schema: z.ZodType<T>): T {
  const result = schema.safeParse(orNothing((): unknown => JSON.parse(text)))
  if (result.success) return result.data
  const problem = 'it is damaged, or a later release of readback wrote it'
  throw new InputError('stored-file', problem, 'Update readback, or remove the file.', { file })
}
