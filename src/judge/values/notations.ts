// Each function gives one text for all the spellings that a server reads as one value, or nothing if it cannot tell.
import { parseDecimal } from '../../model/decimal.js'
import type { Keeping } from '../../model/schema.js'
import { withDashes } from '../../model/uuid.js'

export function uuidOf(text: string): string | undefined {
  const digits = text
    .replace(/^\{(.*)\}$/, '$1')
    .replaceAll('-', '')
    .toLowerCase()
  if (!/^[\da-f]{32}$/.test(digits)) return undefined
  return withDashes(digits)
}

/** A column of eight bytes puts `fffe` in the middle of an address of six. */
export function macOf(text: string, isLong: boolean): string | undefined {
  const groups = text.toLowerCase().split(/[:.-]/)
  const digits = groups.map((group) => (groups.length === 6 ? group.padStart(2, '0') : group)).join('')
  if (!/^([\da-f]{12}|[\da-f]{16})$/.test(digits)) return undefined
  return isLong && digits.length === 12 ? `${digits.slice(0, 6)}fffe${digits.slice(6)}` : digits
}

export function addressOf(text: string): string | undefined {
  const [, host = '', bits] = /^([\da-f:.]+)(?:\/(\d{1,3}))?$/i.exec(text) ?? []
  if (/^(0|[1-9]\d{0,2})(\.(0|[1-9]\d{0,2})){3}$/.test(host)) return `${host}/${Number(bits ?? 32)}`
  // A URL spells each IPv6 address in one way.
  const url = `http://[${host}]`
  return URL.canParse(url) ? `${new URL(url).hostname}/${Number(bits ?? 128)}` : undefined
}

/** The coordinates of a geometric value, as the doubles that the server keeps. */
export function numbersIn(text: string): number[] | undefined {
  const parts = text.split(/[\s,()[\]<>]+/).filter((part) => part !== '')
  return parts.length > 0 && parts.every((part) => parseDecimal(part)) ? parts.map(Number) : undefined
}

const LOOSELY = new Intl.Collator('en', { sensitivity: 'base' })

/** What MySQL stores in an ENUM or a SET. Members that are named by number, or without their accents, are not certain. */
export function membersNamed(
  text: string,
  { notation, members = [], ignoresCase }: Keeping,
): { readonly text: string; readonly isCertain: boolean } | undefined {
  const lower = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
  const names = (notation === 'set' ? text.split(',') : [text]).map((name) => name.replace(/ +$/, ''))
  const named = names.map((name) =>
    members.includes(name) ? name : members.find((one) => ignoresCase && LOOSELY.compare(one, name) === 0),
  )
  if (!named.includes(undefined)) {
    const isCertain = names.every((name, at) => lower(name) === lower(named[at] ?? ''))
    return { text: members.filter((one) => named.includes(one)).join(), isCertain }
  }
  if (!/^\d{1,20}$/.test(text)) return undefined
  const isCounted = (_: string, at: number): boolean =>
    notation === 'set' ? (BigInt(text) >> BigInt(at)) % 2n === 1n : at + 1 === Number(text)
  const counted = members.filter(isCounted)
  return counted.length > 0 ? { text: counted.join(), isCertain: false } : undefined
}
