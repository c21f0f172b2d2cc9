// A request may send lists within a list: an exam's questions, each with its choices.
import { expect, test } from 'vitest'
import { parseContract } from '../../src/index.js'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const [C, MISPLACED] = ['CONFIRMED', 'UNCERTAIN value-differs']
const schema =
  table('exams', 'title TEXT', 9, "n, 'Exam ' || n") +
  table(
    'questions',
    'exam_id INTEGER REFERENCES exams, text TEXT',
    30,
    "n, 1 + n % 9, 'Old question ' || n",
  ) +
  table(
    'choices',
    'question_id INTEGER REFERENCES questions, label TEXT',
    70,
    "n, 1 + n % 30, 'Old choice ' || n",
  )

/** Each argument lists one question's choices. */
const exam = (id, ...lists) => ({
  path: `/exams/${id}/questions`,
  json: { questions: lists.map((choices, at) => ({ text: `What is part ${at} of exam ${id}?`, choices })) },
})
const RECORDED = [
  exam(3, ['Red oak', 'Blue fir'], ['Green elm', 'Ash grove', 'Old yew']),
  exam(5, ['Salt marsh'], ['Rope walk', 'Iron yard'], ['Mill pond', 'Kiln lane']),
  exam(8, ['North quay', 'East pier', 'Dry dock'], ['Low tide', 'High water']),
]

/** A `bug` gives the question under which a choice is stored, from its own question and its place there. */
function save({ path, json, bug = (question) => question }, sql) {
  const ids = json.questions.map(({ text }) =>
    sql('INSERT INTO questions VALUES (NULL, ?, ?)', Number(path.split('/')[2]), text),
  )
  for (const [question, { choices = [] }] of json.questions.entries())
    for (const [place, label] of choices.entries())
      sql('INSERT INTO choices VALUES (NULL, ?, ?)', ids[bug(question, place)], label)
}

test('each row of a nested list lies under the row of the item that held it', async () => {
  const square = (id) => exam(id, ['Amber', 'Brook'], ['Cedar', 'Delta'])
  const found = await judged(schema, save, [
    ...RECORDED,
    square(1),
    bad(square(2), (_, place) => place),
    bad(square(4), (question) => 1 - question),
    bad(square(6), (question, place) => Math.max(question, place)),
  ])
  expect(found).toEqual([C, MISPLACED, MISPLACED, MISPLACED])
})

test('an item may hold no inner one, and inner items may repeat', async () => {
  const alike = (id) => exam(id, ['Yes', 'No'], ['Yes', 'No'])
  const found = await judged(schema, save, [
    ...RECORDED,
    exam(1, ['Amber'], [], ['Cedar', 'Delta']),
    exam(2, undefined, ['Ember']),
    alike(4),
    bad(alike(6), (_, place) => place),
    bad(exam(7, [], ['Fjord']), () => 0),
  ])
  expect(found).toEqual([C, C, C, MISPLACED, MISPLACED])
})

test('equal items may have their rows in either order', async () => {
  const twins = (id) => ({
    ...exam(id),
    json: { questions: ['Amber', 'Brook'].map((one) => ({ text: 'Which is it?', choices: [one] })) },
  })
  expect(
    await judged(schema, save, [
      ...RECORDED,
      twins(1),
      bad(twins(2), (question) => 1 - question),
      bad(twins(4), () => 0),
    ]),
  ).toEqual([C, C, MISPLACED])
})

test("a second column that copies the outer row is that of the row's own parent", async () => {
  const copying = (request, sql) => {
    const { questions } = request.json
    const ids = questions.map(({ text }) => sql('INSERT INTO questions VALUES (NULL, 1, ?)', text))
    for (const [at, { choices }] of questions.entries())
      for (const label of choices)
        sql(
          'INSERT INTO choices VALUES (NULL, ?, ?, ?)',
          ids[at],
          label,
          questions[request.bug ? 0 : at].text,
        )
  }
  const app = await smallApp(`${schema}; ALTER TABLE choices ADD prompt TEXT;`, copying)
  const params = { text: { body: 'questions.*.text' }, choices: { body: 'questions.*.choices' } }
  const items = await app.under(
    checkWith('under: questions.id').replace('label:', 'prompt: {same_as: questions.text}, label:'),
    { write: 'POST /exams/1/questions', params },
    exam(1, ['Amber'], ['Brook']),
    bad(exam(1, ['Cedar'], ['Delta'])),
  )
  expect(outcomes(items)).toEqual([C, MISPLACED])
})

const checkWith = (keys) => `
effects:
  - {kind: record_written, name: questions, table: questions, count_new_only: true,
     count: {each: {param: text}}, match: {exam_id: 1, text: {item}}}
frame:
  related:
    - {table: choices, change: added, link: {question_id: {same_as: questions.id}},
       count: {each: {param: choices}, ${keys}}, columns: {label: {item}}}`

test('without lengths, each item holds one', async () => {
  const params = { text: { body: 'questions.*.text' }, choices: { body: 'questions.*.choices' } }
  const items = await (await smallApp(schema, save)).under(
    checkWith('under: questions.id'),
    { write: 'POST /exams/1/questions', params },
    exam(1, ['Amber'], ['Brook']),
    bad(exam(1, ['Cedar'], ['Delta']), (question) => 1 - question),
    exam(1, ['Ember', 'Fjord'], ['Grove']),
  )
  expect(outcomes(items)).toEqual([C, MISPLACED, 'UNCERTAIN cannot-evaluate'])
})

test.each([
  ['under: questions', /names a rule and its column/],
  ['under: exams.id', /no earlier effect or rule is named "exams"/],
  ['lengths: sizes', /"lengths" goes with "under" only/],
])('a count with %s is refused', (keys, message) => {
  const text = `verifier: {kind: database, url: "sqlite:app.db"}${checkWith(keys)}`
  expect(() => parseContract(text, { file: 'check.yaml', env: {} })).toThrow(message)
})
