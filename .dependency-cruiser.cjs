// Imports point down this list only. docs/architecture.md gives each folder's job.
const layers = [
  'cli',
  'web',
  'project',
  'infer',
  'prove',
  'gateways',
  'evidence',
  'kinds',
  'analyze',
  'replay',
  'recording',
  'signing',
  'monitor',
  'proxy',
  'sources',
  'files',
  'render',
  'masking',
  'judge',
  'contract',
  'model',
]
const pure = '^src/(render|masking|judge|contract|model)/'

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, above) => ({
      name: `${layer}-imports-down-only`,
      severity: 'error',
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(index\\.ts|(${layers.slice(0, above + 1).join('|')})/)` },
    })),
    {
      name: 'every-folder-has-a-layer',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: `^src/(${layers.join('|')})/` },
      to: {},
    },
    {
      name: 'pure-folders-do-no-io',
      severity: 'error',
      from: { path: pure },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|path|zlib)$' },
    },
    {
      name: 'only-sources-know-engines',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/sources/' },
      to: { path: '^src/sources/(sqlite|postgres|mysql)/|node_modules/(pg|pg-cursor|mysql2)/' },
    },
    {
      name: 'the-browser-gets-only-types',
      severity: 'error',
      from: { path: '^src/web/browser/' },
      to: { pathNot: '^src/(web/browser/|(web|evidence)/views\\.ts$)' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
}
