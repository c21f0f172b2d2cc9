#!/usr/bin/env node
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs')

// scripts/bundle.js has joined some commands into one file each, which starts several times sooner.
const bundle = new URL(`../dist/bundles/${/^[a-z-]+$/.exec(process.argv[2] ?? '')}.js`, import.meta.url)

if (existsSync(bundle)) {
  const { Script } = process.getBuiltinModule('node:vm')
  const { createRequire } = process.getBuiltinModule('node:module')
  // Another version of Node passes over the saved bytecode, and compiles the text.
  const cachedData = readFileSync(new URL(bundle.href.replace(/js$/, 'cache')))
  const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle.href, cachedData })
  script.runInThisContext()(createRequire(bundle), (name) => import(name), bundle)
} else await import('../dist/cli/main.js')
