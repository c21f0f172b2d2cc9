import { existsSync, statSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join, relative, resolve } from 'node:path'
import { readText, unreadableFile } from '../files/read-text.js'
import { InputError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import { openDatabase } from '../sources/open-database.js'
import { type CheckFile, parseCheckFile } from './check-file.js'
import { PROJECT_FILE, parseSettings, type Settings } from './settings.js'

/** A kind's name is also that of a file and of a folder. */
export const KIND_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]*$/u

/** A folder with a `readback.yaml`. Its files are read again when they have changed, so one may be kept for long. */
export class Project {
  readonly root: string
  readonly file: string
  /** For what holds record values. */
  readonly privateDir: string
  readonly #parsed = new Map<string, { version: string; value: Promise<unknown> }>()
  #catalog: { at: number; tables: Promise<readonly Table[]> } | undefined

  constructor(root: string) {
    this.root = resolve(root)
    this.file = join(this.root, PROJECT_FILE)
    this.privateDir = join(this.root, '.readback')
  }

  async settings(): Promise<Settings> {
    const settings = await this.read(this.file, parseSettings)
    if (settings) return settings
    throw noProject(this.root)
  }

  /** The names of the kinds that have a check, approved or not. */
  async checkNames(): Promise<string[]> {
    const { checksDir } = await this.settings()
    const files = await readdir(checksDir).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return []
      throw unreadableFile(checksDir, 'folder of checks', error)
    })
    const names = files.flatMap((file) => (file.endsWith('.yaml') ? file.slice(0, -'.yaml'.length) : []))
    return names.filter((name) => KIND_NAME.test(name)).sort()
  }

  async checkPath(name: string): Promise<string> {
    return join((await this.settings()).checksDir, `${name}.yaml`)
  }

  async check(name: string): Promise<CheckFile | undefined> {
    return KIND_NAME.test(name) ? this.read(await this.checkPath(name), parseCheckFile) : undefined
  }

  /** The database's tables, as they were at most this long ago. Throws `UnreadableError`. */
  tables(maxAgeMs = 0): Promise<readonly Table[]> {
    if (!this.#catalog || performance.now() - this.#catalog.at >= maxAgeMs)
      this.#catalog = { at: performance.now(), tables: this.#readTables() }
    return this.#catalog.tables
  }

  /** Undefined where there is no such file. */
  async read<T>(file: string, parse: (text: string, file: string) => T): Promise<T | undefined> {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false })
    if (!stats) return void this.#parsed.delete(file)
    const version = `${stats.ino} ${stats.size} ${stats.ctimeNs}`
    if (this.#parsed.get(file)?.version !== version) {
      const value = readText(file, 'file').then((text) => parse(text, relative('.', file)))
      this.#parsed.set(file, { version, value })
    }
    return this.#parsed.get(file)!.value as Promise<T>
  }

  async #readTables(): Promise<readonly Table[]> {
    const database = await openDatabase((await this.settings()).connection, { method: 'scan' })
    const snapshot = await database.snapshot()
    await snapshot.close()
    return snapshot.tables
  }
}

/** The project of this folder, or of the nearest one above it. */
export function findProject(from = '.'): Project | undefined {
  for (let dir = resolve(from); ; dir = dirname(dir)) {
    if (existsSync(join(dir, PROJECT_FILE))) return new Project(dir)
    if (dir === dirname(dir)) return undefined
  }
}

export function requireProject(from = '.'): Project {
  const project = findProject(from)
  if (project) return project
  throw noProject(resolve(from))
}

function noProject(dir: string): InputError {
  const hint = 'Start a project with: readback init --upstream URL --db URL'
  return new InputError('no-project', `there is no ${PROJECT_FILE} in ${dir}, or in a folder above it`, hint)
}
