import type { Reason, ReasonCode } from '../model/reason.js'

const TITLES: Readonly<Record<ReasonCode, string>> = {
  'record-missing': 'The record did not land',
  'record-conflict': 'A duplicate, or the wrong record',
  'value-differs': 'A stored value is wrong',
  'related-missing': 'A related row is missing',
  'stray-row': 'Another row moved',
  'stray-column': 'Another column was set',
  'structure-changed': 'The schema changed',
  'id-skipped': 'An id was used up',
  'too-many-rows': 'Too many rows moved',
  unreadable: 'The database could not be read',
  'no-baseline': 'The state before is unknown',
  'not-watched': 'A part of the fleet was down',
  'not-settled': 'Rows were still moving',
  overlap: 'Others wrote at the same time',
  'nothing-happened': 'Nothing changed',
  'app-refused': 'The app refused the write',
  'may-repeat': 'It may repeat an earlier write',
  'value-unaccounted': 'A sent value is not checked',
  'pin-differs': 'Unlike any example',
  'lookup-failed': 'A record could not be found',
  'cannot-evaluate': 'A rule could not be tested',
  'rule-not-applied': 'A rule could not be applied',
  'check-stale': 'The check is stale',
  'no-route': 'No check covers it',
  'request-unreadable': 'The request could not be read',
  'param-missing': 'A value was not sent',
  'actor-unknown': 'The user is unknown',
  'rejected-policy': 'Rejected by policy',
  'checker-failed': 'readback failed',
}

/** A cause in a few plain words, to stand above its reason. */
export function causeTitle(code: ReasonCode | undefined): string {
  return (code && TITLES[code]) ?? 'Not confirmed'
}

/** An effect's reason starts with the effect's name, which is needless where the sentence has that name too. */
export function causeText({ text, about, ofEffect }: Reason): string {
  const rest = text.slice(`${about}: `.length)
  return ofEffect && text.startsWith(`${about}: `) && rest.split(' ').includes(about ?? '') ? rest : text
}
