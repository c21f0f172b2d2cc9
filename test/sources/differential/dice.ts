/** Seeded random choices. */
export function dice(seed) {
  let state = seed | 0
  const below = (limit) => {
    state = (state + 0x9e3779b9) | 0
    let mix = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    mix = Math.imul(mix ^ (mix >>> 15), 0x735a2d97)
    return ((mix ^ (mix >>> 15)) >>> 0) % limit
  }
  return {
    below,
    oneIn: (odds) => below(odds) === 0,
    pick: (items) => items[below(items.length)],
    fork: () => dice(below(2 ** 31)),
  }
}
