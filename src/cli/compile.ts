import type { Command } from 'commander'
import { counted, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, repeated } from './flags.js'
import { print } from './output.js'

interface Flags {
  readonly out: string
  readonly param?: readonly string[]
}

export function declare(command: Command): void {
  command
    .argument('<recording>', 'the folder that record wrote')
    .requiredOption('--out <dir>', 'the folder for the bundle', nonEmpty)
    .option(
      '--param <name=value>',
      'a recorded value that a replay may change, such as an id in the path',
      repeated,
    )
}

export async function run({ flags, operands }: Invocation<Flags>): Promise<ExitCode> {
  const { loadRecording } = await import('../recording/load-recording.js')
  const { compile } = await import('../replay/compile.js')
  const { saveBundle } = await import('../replay/bundle-file.js')
  const { isApplicable, isArmed } = await import('../replay/identity.js')
  const recording = await loadRecording(operands[0] ?? '')
  const { loadParams } = await import('../files/load-params.js')
  const params = { ...recording.meta.params, ...(await loadParams(undefined, [...(flags.param ?? [])])) }
  const bundle = compile({ ...recording, meta: { ...recording.meta, params } })
  const file = await saveBundle(flags.out, bundle)
  const { steps, requests } = bundle
  const listed = (label: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${label}: ${names.join(', ')}`] : []
  const lines = [
    `Compiled ${counted(steps.length, 'step')} and ${counted(requests.length, 'request')} into ${file}.`,
    ...listed('Params', Object.keys(bundle.params)),
    ...listed('New on each replay', bundle.freshParams),
    ...listed('Secrets', bundle.secretParams),
    ...(steps.length > 0
      ? [
          `Right-record check: armed on ${steps.filter(isArmed).length} of ${counted(steps.filter(isApplicable).length, 'step')}.`,
        ]
      : []),
    ...[...recording.warnings, ...bundle.warnings].map((warning) => `Warning: ${warning}.`),
  ]
  for (const line of lines) print(`${printable(line)}\n`)
  return EXIT.ok
}
