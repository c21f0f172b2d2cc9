// Draws the verdicts of a real `readback demo` as docs/demo.svg, for the README.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const output = execFileSync(process.execPath, ['bin/readback.js', 'demo'], { cwd: root, encoding: 'utf8' })
const saves = output.split('\n\n').filter((block) => block.includes('readback:'))
const lines = ['$ npx readback demo', '…', ...[saves[0], saves[3], saves[5]].join('\n\n').split('\n')]
const colours = { CONFIRMED: '#56d364', REFUTED: '#ff7b72' }
const spans = (line) =>
  line
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replace(
      /CONFIRMED|REFUTED/,
      (word) => `<tspan fill="${colours[word]}" font-weight="bold">${word}</tspan>`,
    )
const [width, height] = [Math.max(...lines.map((line) => line.length)) * 7.9 + 32, lines.length * 18 + 24]

writeFileSync(
  new URL('docs/demo.svg', root),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${Math.ceil(width)}" height="${height}" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13" fill="#e6edf3">
<rect width="100%" height="100%" rx="6" fill="#161b22"/>
${lines.map((line, at) => `<text x="16" y="${26 + at * 18}" xml:space="preserve">${spans(line)}</text>`).join('\n')}
</svg>
`,
)
