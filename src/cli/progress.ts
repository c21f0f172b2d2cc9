import { printable } from '../render/terminal.js'

/** Says what the work is doing now. With no text the line goes, as it must before anything else writes. */
export type Say = (text?: string) => void

const CLEAR_LINE = '\r\u001b[K'
const TICK_MS = 200

/**
 * Keeps one line on stderr up to date while `work` runs, and then erases it. Nothing is written unless stderr
 * is a terminal.
 */
export async function withProgress<T>(first: string | undefined, work: (say: Say) => Promise<T>): Promise<T> {
  const { stderr } = process
  if (!stderr.isTTY || process.env.TERM === 'dumb') return work(() => undefined)
  const startedAt = performance.now()
  let doing: string | undefined
  let shown = ''
  const draw = (): void => {
    const seconds = Math.floor((performance.now() - startedAt) / 1000)
    const whole = doing === undefined ? '' : `${printable(doing)}…${seconds > 0 ? ` ${seconds} s` : ''}`
    // A line that wraps could not be erased.
    const line = whole.slice(0, (stderr.columns || 80) - 1)
    if (line !== shown) stderr.write(CLEAR_LINE + line)
    shown = line
  }
  // It is drawn at once, since work that keeps the processor busy holds the timer up.
  const say: Say = (text) => {
    doing = text
    draw()
  }
  const timer = setInterval(draw, TICK_MS).unref()
  say(first)
  try {
    return await work(say)
  } finally {
    clearInterval(timer)
    say()
  }
}
