import { onTestFinished, vi } from 'vitest'
import { systemClock } from '../../src/monitor/clock.js'

/**
 * Gives every monitor a clock whose time passes only while the monitor sleeps, so that a loaded machine cannot reorder events.
 * `events` are `[second, action]`, and each action is run before the first poll at or after its second.
 */
export function virtualClock(events = []) {
  const pending = events.toSorted(([a], [b]) => a - b)
  const clock = {
    ms: 0,
    now: () => clock.ms,
    after(ms, call) {
      // Nothing in these tests waits so long. It is the idle monitor's refresh, which must not move the time.
      if (ms > 20_000) return () => {}
      let isCancelled = false
      const timer = setImmediate(async () => {
        const until = clock.ms + ms
        while (pending.length > 0 && 1000 * pending[0][0] <= until) await pending.shift()[1]()
        if (isCancelled) return
        clock.ms = until
        call()
      })
      return () => {
        isCancelled = true
        clearImmediate(timer)
      }
    },
  }
  const spies = ['now', 'after'].map((name) => vi.spyOn(systemClock, name).mockImplementation(clock[name]))
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()))
  return clock
}
