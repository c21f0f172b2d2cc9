// What comes along when YAML is copied from a chat or a web page.
import { type Document, isMap, isScalar, visit } from 'yaml'
import { InputError } from '../model/errors.js'

/** Spaces that YAML takes for letters, and the zero-width one. */
const ODD = String.raw`[\u00A0\u2000-\u200B\u202F\u3000]`
const ANYWHERE = new RegExp(ODD)
const AT_AN_END = new RegExp(`^${ODD}|${ODD}$`)
const AFTER_A_KEY = new RegExp(`[:,]${ODD}`)
const AS_SYNTAX = new RegExp(String.raw`^[ -]*([\w.-]+:)?${ODD}`, 'm')

type Refuse = (at: number, problem: string, hint: string) => never

export function refusePasted(source: string, file: string, document: Document.Parsed): void {
  const refuse: Refuse = (at, problem, hint) => {
    throw new InputError('yaml-syntax', problem, hint, { file, line: source.slice(0, at).split('\n').length })
  }
  const isBroken = document.errors.length > 0 || !isMap(document.contents)
  const fence = isBroken ? source.search(/^ ?(```|~~~)/m) : -1
  if (fence >= 0)
    refuse(fence, 'the file has a Markdown fence', 'Keep only the lines between the two fences.')
  if (ANYWHERE.test(source)) refuseOddSpaces(source, document, refuse)
  const start = document.contents?.range[0]
  if (start === undefined || (document.errors.length === 0 && !isScalar(document.contents))) return
  if (/^[\p{L}\p{N}][^:]*$/u.test(source.slice(start).split('\n', 1).join()))
    refuse(start, 'this line is not "key: value"', 'If it is a title, start it with #.')
}

function refuseOddSpaces(source: string, document: Document.Parsed, refuse: Refuse): void {
  const refuseSpace = (from: number): never =>
    refuse(
      from + source.slice(from).search(ANYWHERE),
      'this line has a no-break space, or another that YAML takes for a letter',
      'Type an ordinary space in its place. If it belongs to a value, put that in quotes.',
    )
  visit(document, {
    Scalar(role, { type, range }) {
      const [start = 0, end = 0] = range ?? []
      const text = source.slice(start, end)
      if (type !== 'PLAIN' || !ANYWHERE.test(text)) return
      const fromLineStart = source.slice(source.lastIndexOf('\n', start) + 1, end)
      if (AT_AN_END.test(text) || AS_SYNTAX.test(fromLineStart) || (role === 'key' && AFTER_A_KEY.test(text)))
        refuseSpace(start)
    },
  })
  // The parser drops what it cannot place.
  const line = source.lastIndexOf('\n', document.errors[0]?.pos[0]) + 1
  if (document.errors.length > 0 && ANYWHERE.test(source.slice(line).split('\n', 1).join())) refuseSpace(line)
}
