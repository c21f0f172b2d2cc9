/** The monitor's only source of time, so that a test can play a minute in no time. It counts milliseconds. */
export interface Clock {
  now(): number
  /** Returns a function that cancels the call. */
  after(ms: number, call: () => void): () => void
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, call) {
    // The shortest timer takes a millisecond.
    if (ms <= 0) {
      const immediate = setImmediate(call)
      return () => clearImmediate(immediate)
    }
    const timer = setTimeout(call, Math.ceil(ms))
    return () => clearTimeout(timer)
  },
}
