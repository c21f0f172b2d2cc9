import { InputError } from '../../model/errors.js'
import { commandFailure } from '../../monitor/command-end.js'
import { runCommand } from '../../gateways/command/run-command.js'
import type { CampaignApp } from './campaign.js'

const TIMEOUT_S = 300

/** Puts the app back to its starting state. Gives the reason if that failed. */
export async function resetApp(
  { url, reset: { command, http } }: CampaignApp,
  signal?: AbortSignal,
): Promise<string | undefined> {
  try {
    if (command !== undefined) {
      const argv = typeof command === 'string' ? ['sh', '-c', command] : command
      return commandFailure(await runCommand(argv, { stdoutToStderr: true, timeoutS: TIMEOUT_S, signal }))
    }
    const { method = 'POST', url: path = '', body } = http ?? {}
    const reply = await fetch(new URL(path, url), {
      method: method.toUpperCase(),
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(1000 * TIMEOUT_S), ...(signal ? [signal] : [])]),
      ...(body !== undefined && {
        headers: { 'content-type': 'application/json' },
        body: typeof body === 'string' ? body : JSON.stringify(body),
      }),
    })
    await reply.arrayBuffer()
    return reply.ok ? undefined : `The app answered with HTTP ${reply.status}.`
  } catch (error) {
    signal?.throwIfAborted()
    // The message of a failed request may quote a URL with its password.
    return error instanceof InputError ? error.message : 'The app did not answer.'
  }
}
