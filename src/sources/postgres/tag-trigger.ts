import type { PostgresConnection } from './connection.js'

const NAME = 'readback_tag'

const UNTAGGED = [
  `SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace`,
  `WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|information_schema$)'`,
  `AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')`,
  `AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = '${NAME}')`,
]

/**
 * Comments do not reach the WAL, so a statement trigger copies them there. It copies only those at the statement's two
 * ends, since the rest holds values. Reversed, a comment's end reads as its start, so one pattern finds both.
 */
const TRIGGER = String.raw`CREATE OR REPLACE FUNCTION ${NAME}() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  query text := btrim(current_query(), E' \t\r\n;');
  comments text := concat(substring(left(query, 4096) FROM '^/[*].*?[*]/'),
    reverse(substring(reverse(right(query, 4096)) FROM '^/[*].*?[*]/')));
BEGIN
  IF strpos(comments, 'traceparent=') > 0 THEN PERFORM pg_logical_emit_message(true, 'readback', comments); END IF;
  RETURN NULL;
END $$;
DO $$ DECLARE one regclass; BEGIN
  FOR one IN ${UNTAGGED.join('\n    ')}
  LOOP
    EXECUTE format('CREATE TRIGGER ${NAME} AFTER INSERT OR UPDATE OR DELETE ON %s EXECUTE FUNCTION ${NAME}()', one);
  END LOOP;
END $$;
-- Run it as the tables' owner, and again for new tables. To undo it: DROP FUNCTION ${NAME} CASCADE;`

/** The lines of SQL that put tags into the log, or none if every table has the trigger. readback never runs them. */
export async function tagTrigger(connection: PostgresConnection): Promise<string[]> {
  const [untagged] = await connection.run([`${UNTAGGED.join(' ')} LIMIT 1`])
  return untagged?.rows.length ? TRIGGER.split('\n') : []
}
