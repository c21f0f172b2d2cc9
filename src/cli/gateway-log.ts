import { type Command, Option } from 'commander'
import type { Metrics } from '../gateways/metrics/metrics.js'
import type { MetricsServer, Probed } from '../gateways/metrics/serve-metrics.js'
import type { ShadowItem } from '../gateways/shadow/shadow-report.js'
import { printable } from '../render/terminal.js'
import type { Invocation } from './command.js'
import { nonEmpty, port, wholeNumber } from './flags.js'

export interface OperatorFlags {
  readonly metrics?: number
  readonly logFormat?: 'text' | 'json'
  readonly maxMb?: number
  readonly bind?: string
  readonly fleet?: string
}

const LEVELS = { CONFIRMED: 'info', UNCERTAIN: 'warn', REFUTED: 'error' } as const

export function declareOperatorFlags(command: Command, fleetHelp = "have this fleet's workers judge"): void {
  command
    .optionsGroup('To run it for long:')
    .option('--fleet <address>', `${fleetHelp}: Kafka's HOST:PORT[/NAME]`, nonEmpty)
    .option('--metrics <port>', 'serve /healthz, /readyz and /metrics on this port', port)
    .addOption(
      new Option('--log-format <format>', 'with json, one object to a line').choices(['text', 'json']),
    )
    .option(
      '--max-mb <size>',
      'remove the oldest reports and logs beyond this size',
      wholeNumber(1, 1_000_000),
    )
}

/** What a running gateway tells its operator: lines of text or JSON, and metrics if they were asked for. */
export class GatewayLog {
  readonly #invocation: Invocation<OperatorFlags>
  readonly #print: (text: string) => unknown
  readonly #metrics: Metrics | undefined
  #server: MetricsServer | undefined

  private constructor(
    invocation: Invocation<OperatorFlags>,
    print: (text: string) => unknown,
    metrics: Metrics | undefined,
  ) {
    this.#invocation = invocation
    this.#print = print
    this.#metrics = metrics
  }

  static async open(
    invocation: Invocation<OperatorFlags>,
    print: (text: string) => unknown,
  ): Promise<GatewayLog> {
    const module =
      invocation.flags.metrics === undefined ? undefined : await import('../gateways/metrics/metrics.js')
    return new GatewayLog(invocation, print, module && new module.Metrics())
  }

  get isJson(): boolean {
    return this.#invocation.flags.logFormat === 'json'
  }

  /** A gateway that has been told to end is no longer ready, and goes on answering until `close`. */
  async serve(gateway: Probed): Promise<void> {
    const { flags, signal } = this.#invocation
    if (!this.#metrics) return
    const { serveMetrics } = await import('../gateways/metrics/serve-metrics.js')
    const whyNotReady = (): string | undefined => (signal.aborted ? 'it is draining' : gateway.whyNotReady())
    this.#server = await serveMetrics(
      this.#metrics,
      { ...gateway, whyNotReady },
      { port: flags.metrics!, bind: flags.bind },
    )
  }

  /** `notes` are for a person alone: the page's link holds its token, which must not be shipped with the logs. */
  listening(line: string, url: string | undefined, notes: string): void {
    const metrics = this.#server?.url
    this.say(
      'listening',
      { url, metrics },
      `${line}${notes}${metrics ? `Metrics: ${metrics}/metrics\n` : ''}`,
    )
    if (this.isJson) process.stderr.write(notes)
  }

  verdict(item: ShadowItem, text: string): void {
    const { id, kind, final: verdict, reasons, reason_codes, next_step, explain, writes } = item
    this.#metrics?.checked(item)
    this.say(
      'verdict',
      { level: LEVELS[verdict], id, kind, verdict, reasons, reason_codes, next_step, explain, writes },
      text,
    )
  }

  refused(
    refusal: { readonly code: string; readonly reason: string; readonly request: string },
    text: string,
  ): void {
    this.#metrics?.refused(refusal.code)
    this.say('refused', { level: 'warn', ...refusal }, text)
  }

  error(problem: string): void {
    if (this.isJson) this.say('error', { level: 'error', message: problem }, '')
    else process.stderr.write(`readback: ${printable(problem)}\n`)
  }

  say(event: string, fields: object, text: string): void {
    if (!this.isJson) return void this.#print(text)
    const line = JSON.stringify({
      schema: 'readback.log/v1',
      time: new Date(),
      level: 'info',
      event,
      ...fields,
    })
    this.#print(`${printable(line)}\n`)
  }

  close(): void {
    this.#server?.close()
  }
}
