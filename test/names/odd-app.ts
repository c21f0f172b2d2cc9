import { readFileSync, writeFileSync } from 'node:fs'
import { jsonApp } from '../scaffold/scaffolding.js'
import { types } from '../sources/shared/watching.js'
import { database } from '../support/databases.js'

export const TABLE = 'a"; DROP TABLE b; --'
/** What a terminal would obey: it clears the screen, sets the title, reverses the text and forges a line. */
export const CONTROLS = '\u001b[2J\u009b1m\u001b]0;x\u0007\u202e\nCONFIRMED'
export const VALUE = `</script><img src=x> \${HOME} ]]> '"\`\\ ? $1 %s {param} | ${CONTROLS}`
export const ACTOR = '7'

export const titled = (number, more = {}) => ({ title: `Title ${number} ${VALUE}`, ...more })

/** Every table and column of the app. Each stays under PostgreSQL's 63 bytes. */
export const NAMES = {
  schema: 's"`; -- \'.?',
  record: TABLE,
  key: "it's `id` \\",
  title: '</script><b>${HOME}</b> ]]>',
  constant: 'constructor',
  owner: '? $1 %s %(x)s :x',
  child: `c.d|*e*[f](g)${CONTROLS}`,
  link: '{param} #: &a',
  users: '<img src=x> ${HOME} `u`',
  userKey: 'k.ey\\',
  saves: 'toString',
  seen: `seen|\`${CONTROLS}`,
}

/**
 * An app whose save adds a record and a child row, and counts the owner's saves. Table `b` is never written.
 * A save with `stray` adds a second record, and one with `seen` also stamps the user.
 */
export async function oddApp(engine, names = NAMES) {
  const db = await database(engine)
  const q = Object.fromEntries(Object.entries(names).map(([role, name]) => [role, db.quote(name)]))
  const inSchema = engine === 'postgres' && names.schema !== undefined
  if (inSchema) {
    await db.exec(`CREATE SCHEMA ${q.schema}`)
    q.child = `${q.schema}.${q.child}`
  }
  const { serial } = types[engine]
  await db.exec(`CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1);
    CREATE TABLE ${q.users} (${q.userKey} int PRIMARY KEY, ${q.saves} int, ${q.seen} bigint);
    CREATE TABLE ${q.record} (${q.key} ${serial}, ${q.title} text, ${q.constant} text, ${q.owner} int,
      CONSTRAINT owned FOREIGN KEY (${q.owner}) REFERENCES ${q.users} (${q.userKey}));
    CREATE TABLE ${q.child} (${q.link} int, ${q.title} varchar(200), PRIMARY KEY (${q.link}, ${q.title}),
      CONSTRAINT linked FOREIGN KEY (${q.link}) REFERENCES ${q.record} (${q.key}));
    INSERT INTO ${q.users} VALUES (${ACTOR}, 100, 0), (8, 200, 0)`)
  const text = (value) => `'${value.replace(engine === 'mysql' ? /['\\]/g : /'/g, '$&$&')}'`
  const add = (title, owner) =>
    `INSERT INTO ${q.record} (${q.title}, ${q.constant}, ${q.owner}) VALUES (${text(title)}, ${text(VALUE)}, ${owner});`
  await db.exec(add('older', 8).repeat(20))
  const sql = ({ title, stray, seen }) => `BEGIN; ${add(title, ACTOR)}
    INSERT INTO ${q.child} SELECT max(${q.key}), ${text(title)} FROM ${q.record};
    UPDATE ${q.users} SET ${q.saves} = ${q.saves} + 1 ${seen ? `, ${q.seen} = ${Date.now()}` : ''}
      WHERE ${q.userKey} = ${ACTOR};
    ${stray ? add('nobody asked for this', 8) : ''} COMMIT`
  const save = (body) => db.exec(sql(body))
  const url = await jsonApp(({ body }) => save(body))
  const tables = { ...names, child: inSchema ? `${names.schema}.${names.child}` : names.child }
  return { db, url, save, q, tables }
}

/** The characters of a text that a terminal would obey, and any line that a name has forged. */
export function obeyed(text) {
  return text.match(/(?!\n)[\p{Cc}\p{Bidi_Control}]|\nCONFIRMED(?! {2})/gu) ?? []
}

/** Approves a proposed check as a person does, and shortens its pause. */
export function approve(file, method = 'auto') {
  const text = readFileSync(file, 'utf8')
    .replace(/^.*needs_operator_confirmation.*\n/gm, '')
    .replace('kind: database', `$&\n  method: ${method}`)
    .replace(/^frame:/m, '$&\n  database: {settle_s: 0.01}')
  // These two tell the test's app how to go wrong.
  writeFileSync(file, `${text}not_stored: [stray, seen]\n`)
}
