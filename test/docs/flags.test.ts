import { Command } from 'commander'
import { expect, test } from 'vitest'
import { COMMANDS } from '../../src/cli/commands.js'
import { read } from './pages.js'

const commands = COMMANDS.flatMap(([name, load]) =>
  Array.isArray(load) ? load.map(([step, loadStep]) => [`${name} ${step}`, loadStep]) : [[name, load]],
)
const sections = read('docs/reference/commands.md').split(/^## /m)

test.each(commands)('the reference lists exactly the flags of %s', async (name, load) => {
  const command = new Command(name)
  ;(await load()).declare(command)
  const section = sections.find((text) => text.startsWith(`${name}\n`))
  const firstCells = section.match(/^\| `--[^|]*/gm) ?? []
  const documented = firstCells.flatMap((cell) => cell.match(/(?<=`)--[a-z-]+/g))
  expect(documented.sort()).toEqual(command.options.map(({ long }) => long).sort())
})
