export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

export function wanted({ min, max }: { readonly min: number; readonly max: number }): string {
  return min === max ? String(min) : `${min} to ${max}`
}

export function differ(columns: readonly string[]): string {
  return `${columns.join(', ')} ${columns.length === 1 ? 'is' : 'are'} not as intended`
}
