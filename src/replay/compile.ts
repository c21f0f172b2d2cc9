import { randomBytes } from 'node:crypto'
import { basename, resolve } from 'node:path'
import { InputError } from '../model/errors.js'
import type { Params } from '../model/value.js'
import type { RecordedEvent, RecordedExchange, Recording } from '../recording/recording.js'
import { bindPlaceholders } from './bind-placeholders.js'
import { type Anchor, type Bundle, type BundleRequest, type Step, stepIdOf } from './bundle.js'
import { structuralSchema } from './bundle-schema.js'
import { templateOf } from './identity.js'
import { saveRequests, whyUnreplayable } from './save-requests.js'

/** Turns a recording into steps and requests that take new values. One with no write is refused. */
export function compile(recording: Recording): Bundle {
  const { dir, meta, events, exchanges } = recording
  const { saves, warnings } = saveRequests(recording)
  if (saves.length === 0 && (exchanges.length > 0 || events.length === 0)) {
    throw new InputError('no-write', 'the recording holds no save', 'Record the save again, up to its end.', {
      file: dir,
    })
  }
  const binding = bindPlaceholders(saves, meta.params)
  const requests = saves.map((save, at): BundleRequest => {
    const { method, url, status, request_type, form, body, auth } = save
    const unreplayable = whyUnreplayable(save, saves.slice(0, at))
    if (unreplayable)
      warnings.push(`request ${save.seq} (${method}) cannot be replayed by itself: ${unreplayable}`)
    const slots = binding.placeholders[at] ?? []
    return { method, url, status: status ?? undefined, request_type, form, body, auth, slots, unreplayable }
  })
  if (saves.length === 0)
    warnings.push('the recording has no requests, so the last click or key is taken to be the save')
  const saving = savingEvents(events, saves)
  const salt = randomBytes(16).toString('hex')
  const unsent = Object.keys(meta.params).filter(
    (name) =>
      !events.some(({ param }) => param === name) &&
      !binding.placeholders.flat().some(({ param }) => param === name),
  )
  return {
    name: basename(resolve(dir)),
    recordingId: meta.id,
    surface: 'web',
    appUrl: meta.appUrl,
    viewport: meta.viewport,
    params: { ...meta.params, ...binding.named },
    fieldParams: Object.keys(binding.named),
    freshParams: binding.fresh,
    secretParams: meta.secretParams,
    steps: events.map((event, line) => ({
      ...stepOf(event, line, anchorOf(event, meta.params, salt)),
      risk: saving.includes(event) ? 'irreversible' : 'reversible',
    })),
    requests,
    isProgram: false,
    warnings: [
      ...warnings,
      ...binding.warnings,
      ...unsent.map(
        (name) => `the param "${name}" is not typed, and no one field of the save holds its value`,
      ),
    ],
  }
}

/** An event's time is taken after the requests that it caused. */
function savingEvents(
  events: readonly RecordedEvent[],
  saves: readonly RecordedExchange[],
): (RecordedEvent | undefined)[] {
  const last = events.findLast(({ kind }) => /click|key/.test(kind))
  return saves.length === 0 ? [last] : saves.map((save) => events.find(({ t }) => t >= save.t) ?? last)
}

function stepOf(event: RecordedEvent, line: number, anchor: Anchor | undefined): Step {
  const { kind, values, secret, modifiers, dx, dy, url, url_before: page = '', dialog } = event
  return {
    id: stepIdOf(line),
    action: kind,
    anchor,
    text: secret ? undefined : event.text,
    values: Array.isArray(values) ? values.map(String) : undefined,
    param: event.param,
    secret,
    key: event.key,
    modifiers: Array.isArray(modifiers) ? modifiers.map(String) : undefined,
    scroll_dx: typeof dx === 'number' ? dx : undefined,
    scroll_dy: typeof dy === 'number' ? dy : undefined,
    url: typeof url === 'string' ? url : undefined,
    origin: kind === 'type' && /^https?:/.test(page) ? URL.parse(page)?.origin : undefined,
    dialog: dialog === 'accept' || dialog === 'dismiss' ? dialog : undefined,
    identity_armed: anchor && anchor.identity_template !== undefined,
  }
}

function anchorOf(
  { structural, structured_identity: text, x, y }: RecordedEvent,
  params: Params,
  salt: string,
): Anchor | undefined {
  const point = x !== undefined && y !== undefined ? ([x, y] as const) : undefined
  if (!structural && !point) return undefined
  return {
    structural: structuralSchema.safeParse(structural).data,
    click_point: point,
    identity_template: text?.trim() ? templateOf(text, params, salt) : undefined,
  }
}
