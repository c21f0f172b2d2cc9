import { closeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'

const SIGNAL_EXITS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const
/** Under npx, one key press arrives twice. */
const SAME_PRESS_MS = 500
const TWIN_MS = 100
/** How long a command has to clean up after a signal. A read from a silent server takes no notice of one. */
const CLEAN_UP_MS = 1000

export interface WatchdogSettings {
  /** Holds 1 once the first signal is no longer to end the process. */
  readonly finishesFirst: Int32Array
  readonly samePressMs: number
  /** The event of `process` that ends it, and how long after Ctrl-C that is emitted. */
  readonly haltEvent: string
  readonly haltMs: number
  readonly killMs: number
}

/**
 * Ends the process within 2 s of Ctrl-C, whatever the command is doing. The command is asked first, through `signal`.
 * Then the process exits by itself, which closes its connections, kills its COMMAND and removes its working files.
 */
export class Interruption {
  readonly #controller = new AbortController()
  readonly #finishesFirst = new Int32Array(new SharedArrayBuffer(4))
  readonly #sayInterrupted: () => void
  #first: { readonly code: number; readonly at: number } | undefined
  #notice: string | undefined

  constructor(sayInterrupted: () => void) {
    this.#sayInterrupted = sayInterrupted
    for (const [signal, code] of Object.entries(SIGNAL_EXITS)) process.on(signal, () => this.#heard(code))
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  /** Undefined until a signal has come. */
  get exitCode(): number | undefined {
    return this.#first?.code
  }

  readonly finishFirst = (notice: string): void => {
    this.#notice = notice
    Atomics.store(this.#finishesFirst, 0, 1)
  }

  /** From now on Ctrl-C is heard also while this thread computes. */
  startWatchdog(): void {
    const workerData: WatchdogSettings = {
      finishesFirst: this.#finishesFirst,
      samePressMs: SAME_PRESS_MS,
      haltEvent: 'readback:halt',
      haltMs: CLEAN_UP_MS + 200,
      killMs: CLEAN_UP_MS + 800,
    }
    process.once(workerData.haltEvent, () => {
      // Node would go on to print that it waits for a debugger.
      process.once('exit', () => closeSync(2))
      this.#halt(SIGNAL_EXITS.SIGINT)
    })
    new Worker(new URL('./watchdog-thread.js', import.meta.url), { workerData, execArgv: [] })
      .on('message', () => this.#heard(SIGNAL_EXITS.SIGINT))
      // Without the thread, signals still arrive between computations.
      .on('error', () => undefined)
      .unref()
  }

  /** Waits for the twin of a signal that has just come. In the last moments of a process, it would replace the exit code. */
  async awaitTwin(): Promise<void> {
    if (this.#first) await sleep(Math.max(0, this.#first.at + TWIN_MS - performance.now()))
  }

  #heard(code: number): void {
    if (this.#first) {
      if (performance.now() - this.#first.at > SAME_PRESS_MS) this.#halt(code)
      return
    }
    this.#first = { code, at: performance.now() }
    if (this.#notice) process.stderr.write(`${this.#notice}\n`)
    else setTimeout(() => this.#halt(code), CLEAN_UP_MS).unref()
    this.#controller.abort()
  }

  #halt(code: number): never {
    this.#sayInterrupted()
    process.exit(code)
  }
}
