import Sqlite from 'better-sqlite3'

// A writer in a process of its own, so that it runs, and holds its locks, while readback reads.
let db
process.on('message', ({ sql }) => {
  try {
    if (sql === undefined) db = void db?.close()
    else {
      db ??= new Sqlite(process.argv[2], { timeout: 60_000 }).exec(
        `PRAGMA synchronous = OFF; ${process.argv[3]}`,
      )
      db.exec(sql)
    }
    process.send({})
  } catch (error) {
    process.send({ error: error.message })
  }
})
