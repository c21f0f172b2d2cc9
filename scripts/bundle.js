// Joins each command that scripts run many times into one file, and saves V8's bytecode for it. Node would otherwise
// take far longer to find, read and compile its 400 modules than the command takes. bin/readback.js loads these files.
import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { isAbsolute, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { build } from 'rolldown'

const COMMANDS = ['verify-run', 'scaffold-verifier']
/** Drivers and all other packages are loaded as usual, if they are used. */
const JOINED = /^(zod|yaml|commander|jsonc-parser|lossless-json|picocolors|@exodus\/bytes)(\/|$)/
/** Node takes milliseconds over each of these, so they are loaded at their first use. */
const SLOW = /node:(zlib|child_process|net|tty|stream)$/
const dist = fileURLToPath(new URL('../dist', import.meta.url))

/** The other commands stay out, and each module still finds the files that lie beside it in dist/. */
const ownModules = (command) => ({
  name: 'readback',
  resolveId: (id, importer) =>
    importer === join(dist, 'cli', 'commands.js') && id !== `./${command}.js` ? { id, external: true } : null,
  transform(code, id) {
    if (!id.startsWith(dist)) return null
    const path = JSON.stringify(`../${relative(dist, id).replaceAll('\\', '/')}`)
    return code
      .replace("createRequire(import.meta.url)('commander')", "require('commander')")
      .replaceAll(/\bimport(?=\('[\w@])/g, 'importPackage')
      .replaceAll('import.meta.url', `new URL(${path}, bundleUrl).href`)
  },
})

/** An import that is merely external would be loaded at the top of the file, whether or not it is used. */
const otherPackages = {
  name: 'other-packages',
  resolveId: (id) => (/^[\w@]/.test(id) && !isAbsolute(id) && !JOINED.test(id) ? `\0${id}` : null),
  load(id) {
    if (!/^\0(?!rolldown)/.test(id)) return null
    const loaded = `load(${JSON.stringify(id.slice(1))})`
    return `module.exports = ${SLOW.test(id) ? `new Proxy({}, { get: (_, name) => ${loaded}[name] })` : loaded}`
  },
}

function licences(moduleIds) {
  const folders = new Set(
    moduleIds.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []),
  )
  const files = [...folders].flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[sc]e/i.test(name))
      .map((name) => join(folder, name)),
  )
  return files
    .map((file) => `${file.split('node_modules').at(-1)}\n\n${readFileSync(file, 'utf8')}`)
    .join('\n\n')
}

for (const command of COMMANDS) {
  const file = join(dist, 'bundles', `${command}.js`)
  const {
    output: [{ code, moduleIds }],
  } = await build({
    input: join(dist, 'cli', 'main.js'),
    platform: 'node',
    // The others are UMD, which hides what it requires.
    resolve: { mainFields: ['module', 'main'] },
    plugins: [ownModules(command), otherPackages],
    output: {
      file,
      format: 'cjs',
      strict: true,
      strictExecutionOrder: true,
      codeSplitting: false,
      dynamicImportInCjs: false,
      comments: false,
      postBanner: '(function (load, importPackage, bundleUrl) {',
      postFooter: '})',
    },
  })
  writeFileSync(file.replace(/js$/, 'licences.txt'), licences(moduleIds))
  // V8 saves only what it has compiled, and takes it back only under the same flags.
  setFlagsFromString('--no-lazy')
  const script = new Script(code, { filename: file })
  setFlagsFromString('--lazy')
  writeFileSync(file.replace(/js$/, 'cache'), script.createCachedData())
}

// The bytecode that is saved already is as right, so a rehearsal that fails costs only time.
const { status } = spawnSync(process.execPath, [fileURLToPath(new URL('rehearse.js', import.meta.url))])
if (status !== 0) console.error('verify-run will start less quickly. To see why: node scripts/rehearse.js')
