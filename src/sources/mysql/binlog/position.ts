import type { TextRow } from '../connection.js'

export interface BinlogPosition {
  readonly file: string
  readonly offset: number
}

/** Undefined if there is no log, or if it has a filter: one on any database can hide DDL on ours. */
export function logEnd([file, offset, only, ignored]: TextRow = []): BinlogPosition | undefined {
  return file && !only && !ignored ? { file, offset: Number(offset) } : undefined
}

export function fileNumber({ file }: BinlogPosition): number {
  return Number(/\d+$/.exec(file)?.[0])
}

export function isBefore(a: BinlogPosition, b: BinlogPosition): boolean {
  return a.file === b.file ? a.offset < b.offset : fileNumber(a) < fileNumber(b)
}

export function isSame(a: BinlogPosition | undefined, b: BinlogPosition | undefined): boolean {
  return a !== undefined && a.file === b?.file && a.offset === b.offset
}

/** The name of the file that lies `count` files before the position's own. */
export function fileBefore(position: BinlogPosition, count: number): string {
  return position.file.replace(/\d+$/, String(fileNumber(position) - count).padStart(6, '0'))
}
