import { fileURLToPath } from 'node:url'
import { writeJson } from '../../dist/files/write-atomic.js'
import { deriveSchemas } from './derive.js'

for (const [name, schema] of Object.entries(deriveSchemas()))
  await writeJson(fileURLToPath(new URL(`../../schemas/${name}`, import.meta.url)), schema)
