import { readFileSync, writeFileSync } from 'node:fs'

const PAGE = new URL('../docs/results.md', import.meta.url)

/** Replaces what stands between `<!-- SECTION -->` and the next `<!-- end -->`. */
export function updateResults(section, text) {
  const place = new RegExp(`(?<=<!-- ${section} -->\n)[^]*?(?=<!-- end -->)`)
  const page = readFileSync(PAGE, 'utf8')
  if (!place.test(page)) throw new Error(`docs/results.md has no section marked "${section}"`)
  writeFileSync(
    PAGE,
    page.replace(place, () => `\n${text}\n\n`),
  )
}
