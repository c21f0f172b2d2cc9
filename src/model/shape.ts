import { z } from 'zod'

/**
 * How a column of the app's own bookkeeping moves: to the current time, up by 1 or 2, to an IP address,
 * to a client's name and version, or to a new random value of that alphabet and length.
 */
export type Shape = 'clock' | 'step' | 'address' | 'user_agent' | `fresh:${string}:${number}`

export const shapeSchema = z
  .string()
  .regex(
    /^(clock|step|address|user_agent|fresh:(uuid|hex|token|bytes):[1-9]\d*)$/,
    'clock, step, address, user_agent or fresh:ALPHABET:LENGTH',
  ) as unknown as z.ZodType<Shape>
