import type { TextRow } from '../connection.js'

export interface Position {
  readonly file: string
  readonly offset: number
}

export const LOG_END = 'SHOW MASTER STATUS'

/** Undefined if there is no log, or if it has a filter: one on any database can hide DDL on ours. */
export function logEnd([file, offset, only, ignored]: TextRow = []): Position | undefined {
  return file && !only && !ignored ? { file, offset: Number(offset) } : undefined
}

export function fileNumber({ file }: Position): number {
  return Number(/\d+$/.exec(file)?.[0])
}

export function isBefore(a: Position, b: Position): boolean {
  return a.file === b.file ? a.offset < b.offset : fileNumber(a) < fileNumber(b)
}

export function isSame(a: Position | undefined, b: Position | undefined): boolean {
  return a !== undefined && a.file === b?.file && a.offset === b.offset
}
