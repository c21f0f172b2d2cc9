import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { ended, enrolled, judged, logFile, logText, sample } from './rows.js'

const PS = 'extensions/pi-permission-system'
const LOG = `${PS}/logs/pi-permission-system-permission-review.jsonl`
const OFF = '{ // quiet\n "docs": "https://example.com/*", /* for now */ "permissionReviewLog": false }'
const passing = readFileSync(sample('native-meets-floor'))

test('the same counts pass the gate only from native events', async () => {
  const reconstructed = await readback(['analyze-shadow', sample('table-cohort-v4'), '--gate'])
  expect(reconstructed.code).toBe(1)
  expect(reconstructed.stdout.split('\n')[0]).toBe('DIAGNOSTIC (reconstructed join; not promotion-grade)')
  expect(reconstructed.stdout).toContain('0 of 84 allows (0.0%; 95% upper bound 3.5%)')
  expect(reconstructed.stdout).toMatch(/NOT MET\n +the evidence is diagnostic/)
  const native = await readback(['analyze-shadow', sample('native-meets-floor'), '--gate'])
  expect(native).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('floor: MET') })
})

test('commands appear only on request, and cannot forge a line or a tag', async () => {
  const story = (resolution, command) => [enrolled(), judged('allow'), ended(resolution, { command })]
  const log = logFile(logText([story('denied', 'echo <b>secret\n\u001b[2J'), story('approved', 'bystander')]))
  const page = `${log}.html`
  const shown = async (...flags) => {
    const { code, stdout, stderr } = await readback(['analyze-shadow', log, '--html', page, ...flags])
    expect(code).toBe(0)
    return stdout + stderr + readFileSync(page, 'utf8')
  }
  expect(await shown('--json')).not.toContain('secret')
  const asked = await shown('--show-commands')
  expect(asked).toContain('r0  echo <b>secret\\n\\u001b[2J')
  expect(asked).toContain('echo &#60;b&#62;secret')
  expect(asked).not.toContain('bystander')
  expect(statSync(page).mode & 0o777).toBe(0o600)
})

test.each([
  ['no config', {}, 0],
  ['the log turned off', { [`agent/${PS}/config.json`]: OFF }, 1],
  ['the log turned off in the project', { [`.pi/${PS}/config.json`]: OFF }, 1],
  [
    'a project that turns it on again',
    { [`agent/${PS}/config.json`]: OFF, [`.pi/${PS}/config.json`]: '{"permissionReviewLog":true}' },
    0,
  ],
  ['an invalid config', { [`agent/${PS}/config.json`]: OFF.slice(0, -1) }, 0],
])("pi's own log is found, with %s", async (_name, configs, code) => {
  const cwd = project({ [`agent/${LOG}`]: passing, ...configs })
  const run = await readback(['analyze-shadow', '--json', '--gate'], {
    cwd,
    env: { PI_CODING_AGENT_DIR: '~/agent', HOME: cwd },
  })
  expect([run.code, run.json().grade]).toEqual([code, code ? 'diagnostic' : 'promotion'])
  expect(run.stderr.includes('"permissionReviewLog": false')).toBe(code === 1)
})

test.each([
  [['absent.jsonl'], 'no such file'],
  [['notes.txt'], 'this is no review log'],
  [['.'], 'holds no events.jsonl'],
  [[], '"permissionReviewLog": false'],
  [['log.jsonl', '--html', './log.jsonl'], 'is no HTML page'],
])('%j is refused with its cause', async (words, cause) => {
  const cwd = project({ 'notes.txt': 'milk\n', 'log.jsonl': passing, [`${PS}/config.json`]: OFF })
  const run = await readback(['analyze-shadow', ...words], { cwd, env: { PI_CODING_AGENT_DIR: cwd } })
  expect(run).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) })
  expect(readFileSync(join(cwd, 'log.jsonl')).equals(passing)).toBe(true)
})
