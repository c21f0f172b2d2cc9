import { judge } from '../../src/judge/judge.js'
import { toParams, toRow } from '../../src/model/json.js'
import { readId } from '../../src/model/observation.js'
import { differingColumns, pick, textOf } from '../../src/model/value.js'
import { contract, NOW, table } from '../support/timeline.js'

const tables = [
  table('head', { id: 'integer', ref: 'text' }),
  table('article', { id: 'integer', sku: 'text', stock: 'integer', state: 'text' }),
  table('line', { id: 'integer', head_id: 'integer', article_id: 'integer', token: 'text' }),
]
const HEAD = '{kind: record_written, name: head, table: head, count_new_only: true, match: {ref: a}}'
const [EACH, PARENT] = ['count: {each: {param: skus}}', 'head_id: {same_as: head.id}']
const ARTICLE = 'article_id: {lookup: article.id, where: {sku: {item}}}'
const LINES = `{table: line, change: added, ${EACH}, link: {${PARENT}}, columns: {${ARTICLE}}}`
const stock = (count, id) =>
  `{table: article, change: changed, count: ${count}, link: {id: ${id}}, columns: {stock: {step: -1}}}`
const order = (...rules) => `effects: [${HEAD}]\nframe: {related: [${rules.join(', ')}]}`

const head = { id: 1, ref: 'a' }
const article = (id) => ({ id, sku: `SKU-${id}`, stock: 9, state: 'new' })
const line = (id, more) => ({ id, head_id: 1, article_id: id, token: null, ...more })
const ordered = (id, more) => ['line', undefined, line(id, more)]
const sold = (id) => ['article', article(id), { ...article(id), stock: 8 }]
const addHead = [['head', undefined, head]]

/** Each shape has its contract, the moves that the write makes once, and those that it makes for each item. */
export const SHAPES = {
  'a lookup for each line': [order(LINES), addHead, (id) => [ordered(id)]],
  'a step for each line': [
    order(LINES, stock('{each: line}', '{item: article_id}')),
    addHead,
    (id) => [ordered(id), sold(id)],
  ],
  'a step for all that the lines name': [
    order(LINES, stock('all', '{same_as: line.article_id}')),
    addHead,
    (id) => [ordered(id), sold(id)],
  ],
  'a token in each line': [
    order(LINES.replace('columns: {', 'columns: {token: {is: fresh}, ')),
    addHead,
    (id) => [ordered(id, { token: `token-${id}` })],
  ],
  'lines that differ in one column': [
    order(
      `{table: line, change: added, count: {min: 1, max: 10000, once_per: article_id}, link: {${PARENT}}}`,
    ) + '\nnot_stored: [skus]',
    addHead,
    (id) => [ordered(id)],
  ],
  'lines that may have been there': [
    `effects: [${HEAD}, {kind: record_written, table: line, ${EACH}, match: {${PARENT}, ${ARTICLE}}}]`,
    addHead,
    (id) => [ordered(id)],
  ],
  'a list that replaces the lines': [
    `effects: [{kind: record_written, table: line, replaces: true, ${EACH}, match: {head_id: 1, ${ARTICLE}}}]`,
    [],
    (id) => [['line', line(-id), undefined], ordered(id)],
  ],
  'an edit of each record': [
    `effects: [{kind: record_updated, table: article, ${EACH}, match: {sku: {item}}, columns: {state: old}}]`,
    [],
    (id) => [['article', article(id), { ...article(id), state: 'old' }]],
  ],
  'a deletion of each record, and of its line': [
    `effects: [{kind: record_deleted, table: article, ${EACH}, match: {sku: {item}}}]
frame: {related: [{table: line, change: removed, count: all, link: {article_id: {same_as: article.id}}}]}`,
    [],
    (id) => [
      ['article', article(id), undefined],
      ['line', line(id), undefined],
    ],
  ],
}

/**
 * Judges one write of a shape, and gives the reads that it took. With `lacking`, the last move of that item is missing.
 * `refuses` picks the reads that are answered with a gap.
 */
export function judgeList(shape, length, { lacking = undefined, refuses = () => false } = {}) {
  const [text, once, each] = SHAPES[shape]
  const ids = Array.from({ length }, (_, at) => at + 1)
  const state = { head: new Map(), line: new Map(), article: new Map(ids.map((id) => [id, article(id)])) }
  const moves = [...once, ...ids.flatMap((id) => each(id).map((move) => [...move, id]))]
  const lost = moves.findLast((move) => lacking && move[3] === lacking)
  for (const move of moves) {
    const [name, before, after] = move
    const row = move === lost ? before : after
    state[name].delete((before ?? after).id)
    if (row) state[name].set(row.id, row)
  }
  const changes = moves.filter((move) => move !== lost).map(changeOf)
  const [openedAt, closedAt, method] = [NOW * 1000, NOW * 1000 + 1000, { name: 'scan', assumes: [] }]
  const period = {
    openedAt,
    closedAt,
    method,
    tables,
    changes,
    overflow: [],
    structure: [],
    counters: [],
    gaps: [],
  }
  const skus = ids.map((id) => `SKU-${id}`)
  const write = { contract: contract(text), params: toParams({ skus }) }
  const observation = { periods: [period], reads: {}, surfaces: [{}] }
  for (;;) {
    const result = judge([write], observation)
    if (result.judgments) return { ...result.judgments[0], reads: Object.keys(observation.reads).length }
    for (const read of result.reads)
      observation.reads[readId(read)] = refuses(read) ? { gap: 'too many' } : answer(state[read.table], read)
  }
}

function changeOf([name, was, is]) {
  const [before, after] = [was && toRow(was), is && toRow(is)]
  const change = before && after ? 'changed' : before ? 'removed' : 'added'
  const columns = before && after ? differingColumns(before, after) : Object.keys(before ?? after)
  return { table: name, key: pick(before ?? after, ['id']), change, columns, before, after }
}

function answer(rows, { where }) {
  const terms = Object.entries(where).map(([column, texts]) => [column, new Set(texts)])
  const fits = (row) =>
    terms.every(([column, texts]) => texts.has(row[column] === null ? null : textOf(row[column])))
  return { rows: [...rows.values()].map((row) => toRow(row)).filter(fits) }
}
