import type { ReasonCode } from '../model/reason.js'

const LOOK_FIRST = 'The write may have landed, so look in the app before you send it again.'
const IF_RIGHT = 'If the write was right, add it to the examples of its check.'
const TEACH_IT = `The check has not seen a write like this one. Look at the record in the app. ${IF_RIGHT}`
const RUN_DOCTOR = `${LOOK_FIRST} Then run "readback doctor", which says what keeps the database from being read.`

/** The next step where the write was not run. */
export const NOT_RUN =
  'Nothing was sent. Mend what the reason names, and run the write again. "readback doctor" says what keeps a database from being read.'

const NEXT_STEPS: Readonly<Record<ReasonCode, string>> = {
  'record-missing':
    "Look for the record in the app before you send the write again. If it came late, raise the check's timeout_s.",
  'record-conflict': `Do not send it again. Look in the app for a duplicate, or for the wrong record. ${IF_RIGHT}`,
  'value-differs': `Do not send it again. Correct the stored value in the app. ${IF_RIGHT}`,
  'related-missing': `The record landed, so do not send it again. Find out why the app left out the rows that go with it. ${IF_RIGHT}`,
  'stray-row': `Do not send it again. Find out what moved the other rows, and put them back if that was wrong. ${IF_RIGHT}`,
  'stray-column': `Do not send it again. Put the other columns back if the app should not have set them. ${IF_RIGHT}`,
  'structure-changed':
    'Find out who changed the schema. After a migration, prove the check again on new examples.',
  'id-skipped':
    'Find out whether the app added a row and took it back. If it often does, list the table under ignore_counters.',
  'too-many-rows': `Find out what moved so many rows. If that was meant, raise the check's max_rows. ${LOOK_FIRST}`,
  unreadable: RUN_DOCTOR,
  'no-baseline': RUN_DOCTOR,
  'not-watched': `${LOOK_FIRST} Then see in the logs of the gateways and workers which part was down or behind.`,
  'not-settled': `${LOOK_FIRST} If the app goes on writing after its answer, set the check's recheck_after_s.`,
  overlap: `${LOOK_FIRST} Look for a bad write among those that ran with it, or declare the other writer.`,
  'nothing-happened':
    'The record was like this already. Make sure that this write was meant to change something.',
  'app-refused': 'Nothing landed. Find out why the app refused the write, and then send it again.',
  'may-repeat': 'Do not send it again. Look in the app for whether it is stored as often as was meant.',
  'value-unaccounted': TEACH_IT,
  'pin-differs': TEACH_IT,
  'lookup-failed': `${LOOK_FIRST} Make sure that each sent value names exactly one record.`,
  'cannot-evaluate': `${LOOK_FIRST} Then mend the rule that the reason names, or teach the check again.`,
  'rule-not-applied': `${LOOK_FIRST} Then see why the rule that this one rests on did not hold.`,
  'check-stale': `${LOOK_FIRST} Then run "readback status", which says what to teach again.`,
  'no-route':
    'No check covers this kind of write. Teach one, or give it a route with "ignore: true" if it saves nothing.',
  'request-unreadable': `${LOOK_FIRST} Then find out why the client sent a request that cannot be read.`,
  'param-missing': TEACH_IT,
  'actor-unknown': `${LOOK_FIRST} Then make sure that the request is signed in as the actor setting expects.`,
  'rejected-policy':
    'The records are as intended. Meet the policy that the reason names before the next run.',
  'checker-failed': `${LOOK_FIRST} This is a fault in readback, so please report it with this reason.`,
}

/** What a person should do about a stop, by the code of its main cause. */
export function nextStep(code: ReasonCode | undefined): string {
  return (code && NEXT_STEPS[code]) ?? LOOK_FIRST
}
