import { basename } from 'node:path'
import { Lexer } from 'yaml'
import { z } from 'zod'
import type { TaughtSchema } from '../contract/drift.js'
import { name } from '../contract/expression-schema.js'
import { routeSchema } from '../contract/shadow-config.js'
import { readYaml } from '../contract/yaml-document.js'
import type { YamlNode } from '../contract/yaml-node.js'
import { flag, numeric, parseNode } from '../contract/yaml-schema.js'
import { digestOf } from '../model/digest.js'
import { type Approval, approvalSchema, contentDigest } from './approval.js'

export const CHECK_SCHEMA = 'readback.check/v1'

/** The keys that a project's check has beside those of a contract. */
export const ownKeysSchema = z.object({
  schema_version: z.literal(CHECK_SCHEMA),
  about: z.string().default(''),
  sends: z.record(z.string(), name).default({}),
  route: routeSchema.omit({ name: true, contract: true, ignore: true }),
  taught_on: z.record(z.string(), z.record(z.string(), name)).default({}),
  proof: z
    .strictObject({
      examples: numeric(z.number().int().min(0)),
      edited: flag.optional(),
      sha256: name,
      notes: name.optional(),
    })
    .optional(),
  approval: approvalSchema.optional(),
})

const NO_CONTENT = ['about', 'sends', 'proof', 'approval']

/** `checks/KIND.yaml`, as read. It may be a draft that does not load as a contract. */
export interface CheckFile {
  readonly name: string
  readonly file: string
  readonly text: string
  readonly root: YamlNode
  /** Of all that decides a verdict. A proof and an approval count only for this digest. */
  readonly digest: string
  /** Of the comments and `about`. They decide nothing, but a person may have written them. */
  readonly notes: string
  readonly about: string
  /** By param, the type of what the examples sent, such as `string` or `integer[]`. */
  readonly sends: Readonly<Record<string, string>>
  readonly taughtOn: TaughtSchema
  /** Whether it is still as it was when it was proved, and on how many examples that was. */
  readonly isProved: boolean
  readonly examples: number
  /** A person has changed it, before its proof or since. Teaching never overwrites such a file. */
  readonly isEdited: boolean
  /** Absent too where the check has changed since. */
  readonly approval: Approval | undefined
  readonly questions: readonly {
    readonly name: string
    readonly text: string
    readonly isAccepted: boolean
  }[]
}

export function parseCheckFile(text: string, file: string): CheckFile {
  const root = readYaml(text, file)
  const keys = parseNode(root, ownKeysSchema)
  const digest = contentDigest(root, (key) => !NO_CONTENT.includes(key))
  const comments = [...new Lexer().lex(text)].filter((token) => token.startsWith('#'))
  const notes = digestOf([keys.about, ...comments.map((comment) => comment.trim())]).slice(-12)
  const accepted = root.get('accepted').items.map((item) => item.text)
  return {
    name: basename(file, '.yaml'),
    file,
    text,
    root,
    digest,
    notes,
    about: keys.about,
    sends: keys.sends,
    taughtOn: keys.taught_on,
    isProved: keys.proof?.sha256 === digest,
    isEdited:
      keys.proof?.sha256 !== digest || keys.proof.edited === true || (keys.proof.notes ?? notes) !== notes,
    examples: keys.proof?.examples ?? 0,
    approval: keys.approval?.sha256 === digest ? keys.approval : undefined,
    questions: root.get('open_questions').entries.map(([question, node]) => ({
      name: question,
      text: node.text ?? '',
      isAccepted: accepted.includes(question),
    })),
  }
}

export function isDraft({ questions }: CheckFile): boolean {
  return questions.some(({ isAccepted }) => !isAccepted)
}
