import { once } from 'node:events'
import type { Command } from 'commander'
import type { FixtureName } from '../prove/fixtures/encounter.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, port } from './flags.js'
import { print } from './output.js'

interface Flags {
  readonly listen?: number
  readonly fault?: string
  readonly reordered?: boolean
}

export function declare(command: Command): void {
  command
    .argument('<name>', 'mockmed (a page and an API) or effect-e2e (an API on SQLite)')
    .option('--listen <port>', 'the port on 127.0.0.1 (default: a free one)', port)
    .option('--fault <name>', 'make every save go wrong in this way', nonEmpty)
    .option('--reordered', "reverse MockMed's patient list")
}

export async function run({ flags, operands, signal }: Invocation<Flags>): Promise<ExitCode> {
  const { startFixture } = await import('../prove/fixtures/start-fixture.js')
  const fixture = await startFixture(operands[0] as FixtureName, { port: flags.listen })
  try {
    const { url, databaseUrl, faults } = fixture
    fixture.reset({ seedConcurrent: true })
    fixture.setFault(flags.fault ?? 'ok')
    fixture.reorderPatients(flags.reordered === true)
    const lines = [
      databaseUrl ? `Database  ${databaseUrl}` : `Page      ${url}/?fault=ok`,
      `Save      POST ${url}/api/encounter  {"patient_id": "p1", "type": "Triage", "note": "…"}`,
      `Records   GET  ${url}/api/${databaseUrl ? 'records' : 'db'}`,
      `Reset     POST ${url}/api/reset  {"seed_concurrent": true}`,
      `Faults    ${faults.join(', ')}`,
      'Ctrl-C stops it.',
    ]
    print(`${lines.join('\n')}\n`)
    if (!signal.aborted) await once(signal, 'abort')
    return EXIT.ok
  } finally {
    await fixture.close()
  }
}
