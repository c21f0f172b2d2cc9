import { z } from 'zod'
import { name } from './expression-schema.js'
import { numeric } from './yaml-schema.js'

export const WEEK_S = 604_800
export const names = z.array(name)
export const namesByName = z.record(z.string(), names)
export const seconds = numeric(z.number().min(0).max(WEEK_S))
export const positiveSeconds = numeric(z.number().positive().max(WEEK_S))
export const positiveInteger = numeric(z.number().int().min(1))
export const method = z.enum(['auto', 'scan', 'log'])
export const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'the name of an environment variable, not its value')
