import { toWrite } from './matchers/to-write.js'
import { toWriteNothing } from './matchers/to-write-nothing.js'

export type { WriteOptions } from './matchers/to-write.js'
export type { WriteNothingOptions } from './matchers/to-write-nothing.js'

/** For `const expect = baseExpect.extend(matchers)`, from which Playwright Test infers their types. */
export const matchers = { toWrite, toWriteNothing }
