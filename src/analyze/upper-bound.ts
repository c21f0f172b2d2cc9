const ALPHA = 0.05

/**
 * The exact (Clopper-Pearson) one-sided 95% upper bound of a rate: the one at which so few events would be
 * seen only 5% of the time. Null without trials.
 */
export function upperBound95(events: number, trials: number): number | null {
  if (trials === 0) return null
  let logChoose = 0
  for (let k = 1; k <= events; k++) logChoose += Math.log((trials - events + k) / k)
  let [low, high] = [events / trials, 1]
  for (let step = 0; step < 60 && low < high; step++) {
    const rate = (low + high) / 2
    // Above the observed rate the terms only shrink from `events` down, so one that underflows is negligible.
    let term = Math.exp(logChoose + events * Math.log(rate) + (trials - events) * Math.log1p(-rate))
    let atMost = term
    for (let k = events; k > 0 && term > atMost * Number.EPSILON; k--) {
      term *= (k * (1 - rate)) / ((trials - k + 1) * rate)
      atMost += term
    }
    if (atMost > ALPHA) low = rate
    else high = rate
  }
  return high
}
