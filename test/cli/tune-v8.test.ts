import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'

const MODULE = new URL('../../dist/cli/tune-v8.js', import.meta.url)

test.each(['short', 'resident'])("this Node knows every one of V8's flags for a %s run", (run) => {
  const script = `(await import('${MODULE}')).tuneV8('${run}')`
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script])
  expect([status, `${stdout}${stderr}`]).toEqual([0, ''])
})
