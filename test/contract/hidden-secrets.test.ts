import { expect, test } from 'vitest'
import { normaliseDatabaseUrl, redactUrl, withoutPassword } from '../../src/contract/database-url.js'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'
import { thrownBy } from './support.js'

test.each([
  [
    'postgres://h:5432/a?user=me@corp',
    'postgres://h:5432/a?user=me@corp',
    'postgres://h:5432/a?user=me@corp',
  ],
  ['postgres://u:pw@h/a?user=me@corp', 'postgres://u:***@h/a?user=me@corp', 'postgres://u@h/a?user=me@corp'],
  ['postgres://u@h:1/a?password=p@ss', 'postgres://u@h:1/a?password=***', 'postgres://u@h:1/a'],
  ['mysql://u:p@h/a?token=t&ssl=1', 'mysql://u:***@h/a?token=***&ssl=1', 'mysql://u@h/a?ssl=1'],
  ['postgres://u:pa?x=1@h/a', 'postgres://u:***@h/a', 'postgres://u@h/a'],
  ['postgres://u:12?x=1@h/a', 'postgres://u:***@h/a', 'postgres://u@h/a'],
  ['postgres://u:12/ab@h/a', 'postgres://u:***@h/a', 'postgres://u@h/a'],
])('%s loses its secrets, and still names its database', (url, shown, kept) => {
  expect([redactUrl(url), withoutPassword(url)]).toEqual([shown, kept])
})

test.each([
  ['{header: X-Key, map: {s3cr3t: 1, s3cr3t: 2}}', 'actor.map.*: '],
  ['[{header: X-Key, map: {s3cr3t: 1, s3cr3t: 2}}]', 'actor[0].map.*: '],
])('a refusal of the actor %s names no key of its map', (actor, label) => {
  const { text } = thrownBy(() => parseShadowConfig(`actor: ${actor}`, 'shadow.yaml'))
  expect(text).toContain(label)
  expect(text).not.toContain('s3cr3t')
})

test.each([
  'Server=h;User Id=app;Password=s3cr3t;',
  'Driver={x};UID=app;PWD = s3cr3t',
  'host=h password=s3cr3t',
  '{"password": "s3cr3t"}',
  'app_user:s3cr3t@tcp(h:3306)/a',
  'app/s3cr3t@h:1521/a',
  'postgres//app:s3cr3t@h/a',
  'postgres://app:12/s3cr3t@h/a',
  'postgres://app:p@ss/s3cr3t@h/a',
  'postgres://app:12#s3cr3t@h/a',
  'mysql://h/a;password=s3cr3t',
  'sqlite:a.db?_key=s3cr3t',
])('%s is refused, and not repeated', (text) => {
  expect(thrownBy(() => normaliseDatabaseUrl(text)).text).not.toContain('s3cr3t')
})

test.each(['data/me@corp.db', '/srv/a@b/data', 'C:\\Users\\a@b\\data', 'postgres://u:p@ss@h/a?user=me@corp'])(
  '%s is no connection string gone wrong',
  (text) => expect(normaliseDatabaseUrl(text)).toContain(text),
)
