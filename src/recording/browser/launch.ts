import { accessSync, constants, statSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import type { BrowserContext, Page } from 'playwright-core'
import { InputError, messageOf } from '../../model/errors.js'
import { privateDir } from '../../files/private-dir.js'

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']
/** The browser is to talk to the app and to nobody else. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-pings',
]

export const DEFAULT_VIEWPORT = [1280, 800] as const

export interface LaunchOptions {
  readonly headed?: boolean
  readonly viewport?: readonly [number, number] | undefined
  /** Lets another program drive it, through a port on loopback. */
  readonly debuggable?: boolean
}

export interface Browser {
  readonly context: BrowserContext
  readonly page: Page
  readonly cdpUrl?: string
  close(): Promise<void>
}

export function findChromium(): string {
  const { READBACK_CHROMIUM: given, PATH = '' } = process.env
  const places = given
    ? [given]
    : PROGRAMS.flatMap((name) =>
        PATH.split(delimiter)
          .filter(Boolean)
          .map((dir) => join(dir, name)),
      )
  const found = places.find(isProgram)
  if (found) return found
  const problem = given ? 'READBACK_CHROMIUM does not name a program' : 'there is no chromium on PATH'
  throw new InputError('browser-missing', problem, 'Install Chromium, or set READBACK_CHROMIUM to its path.')
}

/** Starts Chromium with an empty profile, which `close` removes. */
export async function launchBrowser({
  headed,
  viewport = DEFAULT_VIEWPORT,
  debuggable,
}: LaunchOptions = {}): Promise<Browser> {
  const executablePath = findChromium()
  const { chromium } = await import('playwright-core')
  const profile = privateDir()
  let context: BrowserContext | undefined
  let closed: Promise<void> | undefined
  const close = (): Promise<void> =>
    (closed ??= Promise.resolve(context?.close()).finally(() => profile.remove()))
  try {
    const options = {
      executablePath,
      headless: !headed,
      viewport: { width: viewport[0], height: viewport[1] },
      args: [...QUIET, ...(debuggable ? ['--remote-debugging-port=0'] : [])],
      // A service worker would send the save where it cannot be seen.
      serviceWorkers: 'block',
      // Ctrl-C ends a recording, which still needs the browser.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    } satisfies Parameters<typeof chromium.launchPersistentContext>[1]
    const start = (chromiumSandbox: boolean): Promise<BrowserContext> =>
      chromium.launchPersistentContext(profile.path, { ...options, chromiumSandbox })
    // Root and most containers cannot have the sandbox. A person may go to any site, and never does without it.
    if (headed) context = await start(true)
    else context = await (process.getuid?.() === 0 ? start(false) : start(true).catch(() => start(false)))
    const page = context.pages()[0] ?? (await context.newPage())
    if (!debuggable) return { context, page, close }
    const [port] = (await readFile(join(profile.path, 'DevToolsActivePort'), 'utf8')).split('\n')
    return { context, page, cdpUrl: `http://127.0.0.1:${port}`, close }
  } catch (error) {
    await close()
    const problem = `cannot start Chromium: ${messageOf(error).split('\n')[0]}`
    const hint = headed
      ? 'A window needs the sandbox, which root cannot have. Run as another user, set READBACK_CHROMIUM to one that starts, or use --upstream with your own browser.'
      : 'Set READBACK_CHROMIUM to one that starts.'
    throw new InputError('browser-not-started', problem, hint)
  }
}

/** Chromium's own name for a failure, without the URL that its message quotes. */
export function netErrorOf(error: unknown): string {
  return /net::[A-Z_]+/.exec(messageOf(error))?.[0] ?? 'no answer in time'
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK)
    return statSync(file).isFile()
  } catch {
    return false
  }
}
