import type { Command } from 'commander'
import type { McpOptions } from '../gateways/mcp/serve-mcp.js'
import { InputError } from '../model/errors.js'
import { counted, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, positiveSeconds, repeated, wholeNumber } from './flags.js'

interface Flags extends Pick<McpOptions, 'actor' | 'out' | 'maxOpen' | 'expireS'> {
  readonly contracts?: readonly string[]
  readonly kind?: readonly string[]
  readonly verify?: readonly string[]
}

export function declare(command: Command): void {
  const paths = (path: string, earlier?: string[]): string[] => repeated(nonEmpty(path), earlier)
  command
    .option('--kind <name>', "one of the project's kinds; repeatable (default: all that are approved)", paths)
    .option(
      '--contracts <paths...>',
      'contracts, or folders of them (default, with no project: the working directory)',
      paths,
    )
    .option('--verify <file>', 'one contract; repeatable', paths)
    .option('--actor <id>', 'the id under which the agent writes; it then cannot name another', nonEmpty)
    .option('--out <dir>', "keep each check's receipt here", nonEmpty)
    .option('--max-open <count>', 'how many checks may be open at once', wholeNumber(1, 99), 8)
    .option('--expire-s <seconds>', 'give up a check whose verdict is not asked for', positiveSeconds, 600)
}

export async function run({ flags, signal }: Invocation<Flags>): Promise<ExitCode> {
  const { findProject, requireProject } = await import('../kinds/project.js')
  const { loadCatalogue, loadKinds } = await import('../gateways/mcp/load-catalogue.js')
  const { requireWritable } = await import('../files/require-writable.js')
  const named = [...(flags.contracts ?? []), ...(flags.verify ?? [])]
  const leftOut = (cause: string): void => log(`left out ${cause}`)
  const project = flags.kind ? requireProject() : named.length === 0 ? findProject() : undefined
  const catalogue = new Map([
    ...(await loadCatalogue(named.length > 0 || project ? named : ['.'], leftOut)),
    ...(project ? await loadKinds(project, flags.kind ?? [], leftOut) : []),
  ])
  if (catalogue.size === 0 && named.length > 0) {
    const hint = 'Approve one there, or name another place with --contracts.'
    throw new InputError('no-contracts', `there is no approved contract in ${named.join(', ')}`, hint)
  }
  if (flags.out) await requireWritable(flags.out)
  const { serveMcp } = await import('../gateways/mcp/serve-mcp.js')
  log(
    catalogue.size > 0
      ? `serving ${counted(catalogue.size, 'contract')} over stdio: ${[...catalogue.keys()].join(', ')}`
      : 'there is no approved contract in the working directory; name some with --contracts',
  )
  await serveMcp({ ...flags, catalogue, signal, onProblem: log })
  return EXIT.ok
}

/** Stdout is the protocol's. */
function log(text: string): void {
  process.stderr.write(`readback: ${printable(text)}\n`)
}
