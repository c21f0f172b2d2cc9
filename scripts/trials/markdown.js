export function markdownTable(headings, rows) {
  const line = (cells) => `| ${cells.map((cell) => `${cell}`.replaceAll('|', '\\|')).join(' | ')} |`
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n')
}

export const bullets = (lines) => lines.map((line) => `- ${line}`).join('\n')

export const tally = (texts) =>
  [...new Set(texts)].map((text) => `${text} (${texts.filter((other) => other === text).length})`)
