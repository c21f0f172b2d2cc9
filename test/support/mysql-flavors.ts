/** The tests of the engine `mysql` run on MariaDB, or on Oracle's MySQL of this version. */
export const isOracle = Boolean(process.env.READBACK_MYSQL_VERSION)

/** The cases about what only MariaDB has, as a list or an object, and none on MySQL. In SQL, `/*M!` does the same. */
export const onMariaDb = (cases) => (isOracle ? [] : cases)

/** The fixtures are in MariaDB's SQL. These are MySQL's ways to say the same. */
const SPELLINGS = [
  [
    /\bseq_(\d+)_to_(\d+)/g,
    '(WITH RECURSIVE s(seq) AS (SELECT $1 UNION ALL SELECT seq + 1 FROM s WHERE seq < $2) SELECT seq FROM s) s',
  ],
  [/\bCREATE OR REPLACE (TABLE|TRIGGER|PROCEDURE|FUNCTION) (\w+)/g, 'DROP $1 IF EXISTS $2; CREATE $1 $2'],
  [/\bRESET MASTER\b/g, 'RESET BINARY LOGS AND GTIDS'],
  [/\bCHANGE MASTER TO\b/g, 'CHANGE REPLICATION SOURCE TO'],
  [/\bmaster_(host|port|user)\b/g, 'source_$1'],
  [/\bSTART SLAVE\b/g, 'START REPLICA'],
  [/\butf8mb4_nopad_bin\b/g, 'utf8mb4_0900_bin'],
  [/\bENGINE=Aria\b/g, 'ENGINE=MyISAM'],
  [/\bSET DEFAULT ROLE (\w+) FOR\b/g, 'SET DEFAULT ROLE $1 TO'],
  [/\buuid\b(?!\()/g, 'char(36)'],
]

/** What MariaDB does by default. */
export const ORACLE_SESSION =
  'SET cte_max_recursion_depth = 10000000, restrict_fk_on_non_standard_key = OFF, binlog_rows_query_log_events = ON, sql_mode = STRICT_TRANS_TABLES'

export function forOracle(sql) {
  return SPELLINGS.reduce((text, [mariadb, mysql]) => text.replace(mariadb, mysql), sql)
}
