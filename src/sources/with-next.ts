import type { Watch } from './source.js'

/** The same watch, with another way to take its next snapshot. */
export function withNext(watch: Watch, next: Watch['next']): Watch {
  return {
    openedAt: watch.openedAt,
    get tables() {
      return watch.tables
    },
    get capabilities() {
      return watch.capabilities
    },
    next,
    read: (read) => watch.read(read),
    openWriters: (moment) => watch.openWriters(moment),
    close: () => watch.close(),
  }
}
