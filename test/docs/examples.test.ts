import { join } from 'node:path'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { pagesUnder, read, root } from './pages.js'

const options = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  types: ['node'],
  paths: { readback: [join(root, 'src/index.ts')], 'readback/*': [join(root, 'src/gateways/*.ts')] },
}

/** The compiler's messages for each source, by its name. The sources are never written to disk. */
function typeErrors(sources) {
  const files = new Map(sources.map(([name, text]) => [join(root, `${name}.ts`), text]))
  const host = ts.createCompilerHost(options)
  host.readFile = (file) => files.get(file) ?? ts.sys.readFile(file)
  const program = ts.createProgram([...files.keys()], options, host)
  return [...files.keys()].flatMap((file, at) => {
    const source = program.getSourceFile(file)
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
      ({ messageText }) => `${sources[at][0]}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    )
  })
}

test("the manual's examples fit the public API", { timeout: 120_000 }, () => {
  const examples = ['README.md', ...pagesUnder('docs')].flatMap((page) =>
    [...read(page).matchAll(/^```ts\n(.*?)^```/gms)]
      .map(([, text], at) => [`${page}-${at + 1}`, text])
      .filter(([, text]) => text.includes("from 'readback")),
  )
  const wrong = ['wrong', "import { loadContract } from 'readback'\nawait loadContract(7)"]

  expect(examples.length).toBeGreaterThan(5)
  expect(typeErrors([...examples, wrong])).toEqual([
    expect.stringMatching(/^wrong: Argument of type 'number'/),
  ])
})
