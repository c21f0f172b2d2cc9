import { join } from 'node:path'
import { EvidenceStore } from '../evidence/evidence-store.js'
import { privateDir } from '../files/private-dir.js'
import { startShadow } from '../gateways/shadow/start-shadow.js'
import { loadProjectConfig } from '../kinds/load-kinds.js'
import type { Project } from '../kinds/project.js'
import { approveKinds } from '../project/approve.js'
import { initProject } from '../project/init.js'
import { startTeaching } from '../project/teach/start-teaching.js'
import type { ClinicFault } from '../prove/fixtures/clinic-app.js'
import { type ClinicServer, serveClinic } from '../prove/fixtures/clinic-server.js'
import type { PageSources } from './api.js'

type Save = readonly [path: string, form: Readonly<Record<string, string>>, fault?: ClinicFault]

const TAUGHT: readonly Save[] = [
  ['/visits', { mrn: 'MRN-3350', note: 'Cough for two weeks. Chest is clear.' }],
  ['/visits', { mrn: 'MRN-4162', note: 'Stitches removed. Healing well.' }],
  ['/visits', { mrn: 'MRN-5578', note: 'Yearly check. Nothing to report.' }],
  ['/allergies', { mrn: 'MRN-3350', allergy: 'pollen' }],
  ['/allergies', { mrn: 'MRN-4162', allergy: 'peanuts' }],
  ['/allergies', { mrn: 'MRN-5578', allergy: 'aspirin' }],
  ['/invoices', { mrn: 'MRN-3350', amount: '85.50' }],
  ['/invoices', { mrn: 'MRN-4162', amount: '42.25' }],
  ['/invoices', { mrn: 'MRN-5578', amount: '120.75' }],
]

const SHADOWED: readonly Save[] = [
  ['/visits', { mrn: 'MRN-1041', note: 'Dizzy in the mornings. Review in a week.' }],
  ['/visits', { mrn: 'MRN-4162', note: 'Wound closed. No follow-up.' }, 'lost'],
  ['/allergies', { mrn: 'MRN-1014', allergy: 'iodine' }],
  // This one is right: the app keeps allergies in lower case, which no example showed.
  ['/allergies', { mrn: 'MRN-1041', allergy: 'Latex' }],
  ['/visits', { mrn: 'MRN-3350', note: 'Cough has gone.' }],
  ['/visits', { mrn: 'MRN-5578', note: 'Flu vaccine given.' }, 'damaged-row'],
  ['/visits', { mrn: 'MRN-1014', note: 'Rash on both arms. Stop the cream.' }, 'partial'],
  ['/visits', { mrn: 'MRN-2207', note: 'Sleeps better.' }],
  ['/visits', { mrn: 'MRN-1041', note: 'Blood pressure 128/82. Halve the dose.' }, 'partial'],
]

export interface DemoProject {
  readonly sources: PageSources
  /** Removes the project and its app. */
  close(): void
}

/** A throwaway project on the built-in clinic, made by the real `teach`, `approve` and `shadow`. */
export async function demoProject(say: (step: string) => void, signal?: AbortSignal): Promise<DemoProject> {
  const folder = privateDir()
  const file = join(folder.path, 'clinic.db')
  const clinic = await serveClinic(file)
  try {
    const { project } = await initProject(folder.path, clinic.url, file)
    say('Teaching three kinds of save')
    const teaching = await startTeaching({ project, listen: 0, actor: clinic.actor, settleS: 0.1 })
    try {
      for (const save of TAUGHT) await send(clinic, teaching.url, save, signal)
    } finally {
      await teaching.finish()
    }
    await approveKinds(project, 'all', { by: 'the demo' })
    say('Judging good and faulty saves')
    const [evidence, out] = [await EvidenceStore.open(project.privateDir), join(folder.path, 'shadow-report')]
    await shadow(project, clinic, { evidence, out }, signal)
    const close = (): void => {
      evidence.close()
      folder.remove()
    }
    return { sources: { mode: 'demo', project, evidence, out }, close }
  } finally {
    clinic.close()
  }
}

async function shadow(
  project: Project,
  clinic: ClinicServer,
  outputs: { evidence: EvidenceStore; out: string },
  signal?: AbortSignal,
): Promise<void> {
  const config = await loadProjectConfig(project, { listen: 0, quietS: 0.05, holdMs: 30_000 })
  let judged = (): void => undefined
  const running = await startShadow({ config, ...outputs, onChecked: () => judged() })
  try {
    for (const save of SHADOWED)
      await Promise.all([
        new Promise<void>((resolve) => (judged = resolve)),
        send(clinic, running.url, save, signal),
      ])
  } finally {
    await running.finish()
  }
}

async function send(
  clinic: ClinicServer,
  proxy: string,
  [path, form, fault]: Save,
  signal?: AbortSignal,
): Promise<void> {
  clinic.fault = fault
  const headers = { 'content-type': 'application/json' }
  await (await fetch(proxy + path, { method: 'POST', headers, body: JSON.stringify(form), signal })).text()
}
