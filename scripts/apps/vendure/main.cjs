// node main.cjs server DIR. The server seeds its empty database, and then starts the worker. Packages come from NODE_PATH.
const { fork } = require('node:child_process')
const { writeFileSync } = require('node:fs')
// @ts-expect-error app.sh installs it outside the checkout.
const vendure = require('@vendure/core')
const { seed } = require('./seed.cjs')

const { DB_URL, PORT, PASSWORD, POOL } = process.env
const [role, dir] = process.argv.slice(2)

const config = {
  apiOptions: { hostname: '127.0.0.1', port: Number(PORT) },
  authOptions: {
    tokenMethod: 'bearer',
    superadminCredentials: { identifier: 'superadmin', password: PASSWORD },
  },
  dbConnectionOptions: { type: 'postgres', url: DB_URL, synchronize: role === 'server' },
  paymentOptions: { paymentMethodHandlers: [] },
  // The plugins of a new Vendure project, less mail, assets and the dashboard.
  plugins: [
    vendure.DefaultSchedulerPlugin.init(),
    vendure.DefaultJobQueuePlugin.init({ useDatabaseForBuffer: true }),
    vendure.DefaultSearchPlugin.init({ bufferUpdates: false, indexStockStatus: true }),
  ],
}

async function serve() {
  const app = await vendure.bootstrap(config)
  await seed(app, `http://127.0.0.1:${PORT}`, PASSWORD, Number(POOL))
  fork(__filename, ['worker', dir])
  writeFileSync(`${dir}/seeded`, '')
}

async function work() {
  // It ends with the server, however that ends.
  process.on('disconnect', () => process.exit())
  await (await vendure.bootstrapWorker(config)).startJobQueue()
}

;(role === 'server' ? serve() : work()).catch((error) => {
  console.error(error)
  process.exit(1)
})
