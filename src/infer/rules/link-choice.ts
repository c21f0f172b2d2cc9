// Which moved rows are tied to the record next, and by which link.
import type { KindEvidence, Group } from './evidence.js'
import { actorLinksTo, hopsTo } from './indirect-links.js'
import { type Link, linksTo, STRENGTH, selectedBefore } from './links.js'

interface Choice {
  readonly group: Group
  readonly link: Link
  /** How many rows it selects that did not move. */
  readonly bystanders: number
}

export function nextChoice(evidence: KindEvidence): Choice | undefined {
  const groups = evidence.groups()
  const choices = groups.flatMap((group) => bestLink(evidence, group))
  const tier = ({ link }: Choice): number => (link.strength >= STRENGTH.sentValue ? 0 : 1)
  // A row that refers to another new row waits for that row's rule.
  const waits = ({ group: { table, change } }: Choice): boolean =>
    table.columns.some(({ name }) =>
      choices.some(
        ({ group, link }) =>
          group.table !== table &&
          group.change === 'added' &&
          link.strength >= STRENGTH.sentValue &&
          evidence.schema.targetOf(table, name) === group.table &&
          change !== 'removed',
      ),
    )
  const order = (choice: Choice): number[] => [
    tier(choice),
    Number(choice.bystanders > 0),
    Number(waits(choice)),
    -choice.link.strength,
    choice.group.table.columns.length,
  ]
  return choices
    .map((choice) => ({ choice, order: order(choice) }))
    .sort((a, b) => compare(a.order, b.order))[0]?.choice
}

function compare(a: readonly number[], b: readonly number[]): number {
  return a.map((value, at) => value - (b[at] ?? 0)).find((difference) => difference !== 0) ?? 0
}

/** An added row takes its strongest link. An older row takes the one that selects the fewest others. */
function bestLink(evidence: KindEvidence, group: Group): Choice[] {
  const strong = ({ strength }: Link): boolean => strength >= STRENGTH.sentValue
  const choice = (link: Link): Choice => {
    const selected =
      group.change === 'added' ? 0 : selectedBefore(evidence, group.table, link.terms).flat().length
    return { group, link, bystanders: Math.max(0, selected - link.samples.length) }
  }
  const direct = linksTo(evidence, group).map(choice)
  const hops = direct.some(({ link, bystanders }) => strong(link) && bystanders === 0)
    ? []
    : hopsTo(evidence, group)
  const order = ({ link, bystanders }: Choice): number[] => [
    strong(link) ? -STRENGTH.sentValue : -link.strength,
    group.change === 'added' ? 0 : -link.samples.length,
    bystanders,
    -link.strength,
    -link.samples.length,
    Number(link.source.kind === 'lookup'),
    Number(!link.source.named?.single),
  ]
  const all = [...direct, ...[...hops, ...actorLinksTo(evidence, group)].map(choice)]
  return all.sort((a, b) => compare(order(a), order(b))).slice(0, 1)
}
