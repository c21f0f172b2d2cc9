import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { pagesUnder, read, root } from './pages.js'

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...['docs', 'examples', 'src'].flatMap(pagesUnder),
]
const prose = (page) => read(page).replace(/^```.*?^```/gms, '')

function linksOf(page) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].map(([, path, anchor]) => ({
    target: path === '' ? page : join(dirname(page), path),
    anchor,
  }))
}

function anchorsOf(page) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

test('every link leads to a file, and to a heading of it', () => {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) =>
          !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ target, anchor = '' }) => `${page} -> ${target}#${anchor}`),
  )
  expect(broken).toEqual([])
})

test("the manual's index lists every page", () => {
  const listed = new Set(['docs/README.md', ...linksOf('docs/README.md').map(({ target }) => target)])
  expect([...listed].sort()).toEqual(pagesUnder('docs').sort())
})

test('every source file that the architecture names exists', () => {
  const files = [...read('docs/architecture.md').matchAll(/`([\w/-]+\.ts)`/g)].map(([, file]) => file)
  expect(files).toContain('monitor/monitor.ts')
  expect(files.filter((file) => !existsSync(join(root, 'src', file)))).toEqual([])
})
