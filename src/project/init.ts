import { existsSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { isFileUrl, normaliseDatabaseUrl, withoutPassword } from '../contract/database-url.js'
import { writeAtomic } from '../files/write-atomic.js'
import { withoutVariables, yamlLines } from '../infer/scaffold/scaffold-yaml.js'
import { Project } from '../kinds/project.js'
import { PROJECT_FILE, PROJECT_SCHEMA } from '../kinds/settings.js'
import type { Diagnosis } from '../model/diagnosis.js'
import { InputError } from '../model/errors.js'
import { parseUpstream } from '../proxy/upstream.js'
import { diagnoseDatabase, passwordVariable } from '../sources/open-database.js'
import { namesIn, requirePrivateDir } from './private-files.js'

export interface NewProject {
  readonly project: Project
  readonly diagnosis: Diagnosis
  /** The variable from which later commands take the password that the URL had. */
  readonly passwordFrom?: string
}

/** Writes `readback.yaml`, with no password in it. If the database cannot be read, it throws `UnreadableError` and writes nothing. */
export async function initProject(dir: string, upstream: string, db: string): Promise<NewProject> {
  const project = new Project(dir)
  if (existsSync(project.file)) {
    const hint = 'Edit it, or remove it to start again.'
    throw new InputError('project-exists', 'there is a project here already', hint, { file: PROJECT_FILE })
  }
  parseUpstream(upstream)
  const url = normaliseDatabaseUrl(db)
  const diagnosis = await diagnoseDatabase({ url })
  const open = isFileUrl(url) ? withNearPath(url, project.root) : withoutPassword(url)
  const hasPassword = !isFileUrl(url) && open !== url
  // Whoever typed --db "$APP_DB" need not set a second variable.
  const holder =
    hasPassword && !open.includes('}')
      ? Object.keys(process.env).find((name) => process.env[name] === db && /^[A-Za-z]\w*$/.test(name))
      : undefined
  const isTaken = (await namesIn(resolve(dir, 'checks'))).length > 0
  const lines = [
    '# The app that readback checks. teach and approve add what they find out about it.',
    `schema_version: ${PROJECT_SCHEMA}`,
    ...yamlLines({
      upstream: withoutVariables(upstream),
      database: holder ? `\${${holder}:-${open}}` : withoutVariables(open),
      checks: isTaken ? 'readback-checks' : 'checks',
    }),
  ]
  await requirePrivateDir(project)
  await writeAtomic(project.file, `${lines.join('\n')}\n`)
  return { project, diagnosis, ...(hasPassword && { passwordFrom: holder ?? passwordVariable(url) }) }
}

/** A file inside the project is named from there, so that the project can move. */
function withNearPath(url: string, root: string): string {
  return url.replace(/(?<=:).*/s, (path) => {
    const near = relative(root, resolve(path))
    return near.split(sep)[0] === '..' || isAbsolute(near) ? resolve(path) : near
  })
}
