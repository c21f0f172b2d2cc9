import { type ChildProcess, execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { orNothing } from '../../model/or-nothing.js'

const POLL_MS = 25

/** A child and all that it has started. Behind a shell or `npm run`, the program that writes is a grandchild. */
export class ProcessTree {
  readonly #child: ChildProcess
  /** They are remembered, since an orphan no longer names its parent. */
  #members: readonly number[] = []

  constructor(child: ChildProcess) {
    this.#child = child
  }

  /** Asks them all to end, and kills those that are left after `graceMs`. */
  async stop(graceMs: number): Promise<void> {
    const deadline = performance.now() + graceMs
    this.#send('SIGTERM')
    while ((this.#isRunning() || this.#find().length > 0) && performance.now() < deadline)
      await sleep(POLL_MS)
    this.kill()
  }

  readonly kill = (): void => this.#send('SIGKILL')

  #send(signal: NodeJS.Signals): void {
    const others = this.#find()
    this.#child.kill(signal)
    for (const pid of others) orNothing(() => process.kill(pid, signal))
  }

  #isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null
  }

  /** Those that live, but for the child itself. */
  #find(): readonly number[] {
    const { pid: root } = this.#child
    const living = livingProcesses()
    const found = new Set(
      living
        .filter(({ pid, parent, group }) => parent === root || group === root || this.#members.includes(pid))
        .map(({ pid }) => pid),
    )
    for (const member of found) for (const { pid, parent } of living) if (parent === member) found.add(pid)
    return (this.#members = [...found].filter((pid) => pid !== root))
  }
}

function livingProcesses(): { pid: number; parent: number; group: number }[] {
  return (orNothing(process.platform === 'linux' ? fromProc : fromPs) ?? []).flatMap((line) => {
    const [, pid, parent, group] = /^\s*(\d+)\s+[^Z\s]\S*\s+(\d+)\s+(\d+)/.exec(line) ?? []
    return pid ? { pid: Number(pid), parent: Number(parent), group: Number(group) } : []
  })
}

/** Many containers have no `ps`. A line names its program in brackets, which are cut out. */
function fromProc(): string[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => orNothing(() => readFileSync(`/proc/${pid}/stat`, 'latin1').replace(/\(.*\)/s, '')) ?? '')
}

function fromPs(): string[] {
  const columns = ['pid=', 'state=', 'ppid=', 'pgid='].flatMap((column) => ['-o', column])
  return execFileSync('ps', ['-A', ...columns], { encoding: 'latin1', stdio: 'pipe' }).split('\n')
}
