import type { Command } from 'commander'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { print } from './output.js'

export function declare(command: Command): void {
  command.argument('<file>', 'the private key; the public key goes to FILE.pub')
}

export async function run({ operands: [file = ''] }: Invocation<object>): Promise<ExitCode> {
  const { makeKey } = await import('../signing/keys.js')
  const id = await makeKey(file)
  const name = printable(file)
  print(
    `Made the key ${id}.\nSign with --sign-key ${name}, and keep that file from the agent.\nGive ${name}.pub to whoever checks receipts.\n`,
  )
  return EXIT.ok
}
