// A shop whose one write is an order. Each line looks its article up, steps its count of sales and gets a token.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { portOf } from '../../scripts/port.js'
import { connectApp } from '../check/engines.js'

const ID = {
  sqlite: 'INTEGER',
  postgres: 'SERIAL',
  mysql: 'INT AUTO_INCREMENT',
  oracle: 'INT AUTO_INCREMENT',
}

export function schema(engine, series, articles) {
  return [
    `CREATE TABLE articles (id int PRIMARY KEY, sku varchar(20) NOT NULL UNIQUE, sales int NOT NULL)`,
    `CREATE TABLE orders (id ${ID[engine]} PRIMARY KEY, ref varchar(40) NOT NULL)`,
    `CREATE TABLE order_lines (id ${ID[engine]} PRIMARY KEY, order_id int NOT NULL REFERENCES orders (id),
      article_id int NOT NULL REFERENCES articles (id), quantity int NOT NULL, token varchar(36) NOT NULL UNIQUE)`,
    `INSERT INTO articles SELECT 500000 + n, concat('SKU-', n), 1000 + n % 89 FROM ${series(1, articles)}`,
  ]
}

export function orderOf(ref, length) {
  const lines = Array.from({ length }, (_, at) => ({ sku: `SKU-${at + 1}`, quantity: 2 + (at % 7) }))
  return JSON.stringify({ ref, lines })
}

export async function startShop(url) {
  const db = await connectApp(url)
  const server = createServer(async (request, response) => {
    const { ref, lines } = Object(await json(request))
    const order = `(SELECT id FROM orders WHERE ref = '${ref}')`
    const statements = lines.flatMap(({ sku, quantity }) => [
      `INSERT INTO order_lines (order_id, article_id, quantity, token)
        SELECT ${order}, id, ${quantity}, '${randomUUID()}' FROM articles WHERE sku = '${sku}'`,
      `UPDATE articles SET sales = sales + 1 WHERE sku = '${sku}'`,
    ])
    await db.exec(['BEGIN', `INSERT INTO orders (ref) VALUES ('${ref}')`, ...statements, 'COMMIT'].join(';'))
    response.writeHead(201, { 'content-type': 'application/json' }).end('{}')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const stop = () => Promise.all([once(server.close(), 'close'), db.close()])
  return { url: `http://127.0.0.1:${portOf(server)}`, stop }
}
