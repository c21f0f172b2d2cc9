import { engines } from './engines.js'
import { FLOOD_ROWS, MIN_ROWS } from './workload.js'

const MAX_MIB = 256
const MAX_WRITE_MS = 5
const MAX_READ_MS = 1

const rounded = (value) =>
  value === undefined ? '' : Number(value >= 100 ? value.toFixed(0) : value.toPrecision(3))
const writeAndRead = ({ write, read }) => `${write.toFixed(1)} / ${read.toFixed(2)}`
const count = (value) => value.toLocaleString('en-US')

/** Prints the tables, and says whether every target that was measured is met. */
export function report({ checks, floods, shadows }) {
  const find = ({ engine }, label, rows) =>
    checks.find((check) => check.engine === engine && check.label === label && check.rows === rows)
  const targets = []
  const target = (of, what, value, wanted, met) =>
    targets.push({
      case: `${of.engine} ${of.label}`,
      target: `${what} ${wanted}`,
      measured: rounded(value),
      met,
    })

  console.log(
    '\nA whole check of a 3-row write. Medians in ms, without the write itself. Only "default ms" includes the waits:',
  )
  console.table(
    checks.map((check) => {
      const { engine, label, rows, name, ms, firstMs, peakMiB } = check
      const [scan, smallest] = [find(check, 'scan', rows), find(check, label, MIN_ROWS)]
      const [faster, growth] = [scan && scan.ms / ms, smallest && ms / smallest.ms]
      if (check.faster && faster && rows === FLOOD_ROWS)
        target(
          check,
          'times faster than the scan,',
          faster,
          `at least ${check.faster}`,
          faster >= check.faster,
        )
      const sibling =
        check.keepsUpWith && rows === FLOOD_ROWS && find({ engine: check.keepsUpWith }, label, rows)
      if (sibling) {
        const what = `times the check on ${engines[sibling.engine].name},`
        target(check, what, ms / sibling.ms, 'at most 2', ms <= 2 * sibling.ms)
      }
      const sqldiff = label === 'scan' && rows === FLOOD_ROWS && find(check, 'sqldiff', rows)
      if (sqldiff)
        target(check, 'times a copy and sqldiff,', ms / sqldiff.ms, 'at most 2', ms <= 2 * sqldiff.ms)
      if (check.growth && growth && rows > MIN_ROWS) {
        target(
          check,
          `growth to ${count(rows)} rows,`,
          growth,
          `at most ${check.growth}`,
          growth <= check.growth,
        )
      }
      if (check.faster && rows >= FLOOD_ROWS) {
        target(check, `MiB at ${count(rows)} rows,`, peakMiB, `under ${MAX_MIB}`, peakMiB < MAX_MIB)
      }
      return {
        case: `${engine} ${label}`,
        method: name,
        rows,
        checks: check.checks,
        'default ms': rounded(check.defaultMs),
        ms: rounded(ms),
        'CPU ms': rounded(check.cpuMs),
        'first ms': rounded(firstMs),
        'times faster': rounded(faster),
        growth: rounded(growth),
        'peak MiB': rounded(peakMiB),
      }
    }),
  )

  if (floods.length > 0) {
    console.log('A write that moves a million rows. Each was REFUTED:')
    console.table(
      floods.map(({ engine, label, name, ms, counted, peakMiB }) => ({
        case: `${engine} ${label}`,
        method: name,
        s: rounded(ms / 1000),
        'rows counted': counted,
        'peak MiB': rounded(peakMiB),
      })),
    )
  }
  for (const flood of floods) {
    const { peakMiB, counted, moved } = flood
    target(flood, 'MiB for a million moved rows,', peakMiB, `under ${MAX_MIB}`, peakMiB < MAX_MIB)
    target(flood, 'moved rows counted,', counted, `all ${count(moved)}`, counted === moved)
  }

  if (shadows.length > 0) {
    console.log('Shadow mode on a million rows. Milliseconds added to a write / a read:')
    console.table(
      shadows.map(({ engine, label, median, slow, fresh, loadWrites, appErrors, counts, peakMiB }) => ({
        case: `${engine} ${label}`,
        median: writeAndRead(median),
        '95th percentile': writeAndRead(slow),
        'median, just started': writeAndRead(fresh),
        'writes under load': loadWrites,
        'app errors': appErrors,
        confirmed: counts.CONFIRMED,
        refuted: counts.REFUTED,
        uncertain: counts.UNCERTAIN,
        'peak MiB': rounded(peakMiB),
      })),
    )
  }
  for (const shadow of shadows) {
    const { isLog, appErrors, errors } = shadow
    const { write: writeMs, read: readMs } = shadow.median
    for (const problem of errors) console.log(`${shadow.engine} ${shadow.label}: ${problem}`)
    if (isLog)
      target(shadow, 'ms added to a write,', writeMs, `under ${MAX_WRITE_MS}`, writeMs < MAX_WRITE_MS)
    if (isLog) target(shadow, 'ms added to a read,', readMs, `under ${MAX_READ_MS}`, readMs < MAX_READ_MS)
    target(shadow, 'errors that the app saw,', appErrors, 'none', appErrors === 0)
  }

  if (targets.length > 0) console.table(targets.toSorted((a, b) => a.case.localeCompare(b.case)))
  return targets.every(({ met }) => met)
}

/** Each method against the scan, and the writes that moved every row, at a million rows and as Markdown. */
export function methodsText({ checks, floods }) {
  const large = checks.filter(({ rows }) => rows === FLOOD_ROWS)
  const rows = large.map(({ engine, label, ms, firstMs, peakMiB }) => {
    const scan = large.find((one) => one.engine === engine && one.label === 'scan')
    const flood = floods.find((one) => one.engine === engine && one.label === label)
    return [
      `${engines[engine].name}, ${label}`,
      ...[ms, scan.ms / ms, firstMs, peakMiB].map((value) => count(rounded(value))),
      flood ? `${rounded(flood.ms / 1000)} s, ${rounded(flood.peakMiB)} MiB` : '',
    ]
  })
  const head = [
    'Case',
    'ms',
    'Times faster than the scan',
    'First check, ms',
    'Peak MiB',
    'A million moved rows',
  ]
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')
}

/** What was measured with default settings, as Markdown. */
export function defaultsText({ checks, shadows }) {
  const rows = checks
    .filter(({ defaultMs }) => defaultMs !== undefined)
    .map(
      ({ engine, label, name, rows, defaultMs, ms }) =>
        `| ${engines[engine].name}, ${label} | \`${name}\` | ${count(rows)} | ${count(rounded(defaultMs))} | ${count(rounded(ms))} |`,
    )
  const added = shadows
    .filter(({ method }) => method === 'auto')
    .map(
      ({ engine, label, median, slow }) =>
        `| ${engines[engine].name}, ${label} | ${writeAndRead(median)} | ${writeAndRead(slow)} |`,
    )
  const shadowHead = [
    '',
    '| Shadow, on a million rows | Median ms added to a write / a read | 95th percentile |',
    '| --- | --- | --- |',
  ]
  return [
    '| Database | Method | Rows | ms by default | ms with `settle_s: 0` |',
    '| --- | --- | --- | --- | --- |',
    ...rows,
    ...(added.length > 0 ? [...shadowHead, ...added] : []),
  ].join('\n')
}
