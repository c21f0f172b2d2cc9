import { because, type Reason } from '../../../model/reason.js'
import { KEY_VARIABLE } from '../seal.js'

const doubt = (about: string, text: string): Reason => because('not-watched', text, about)

/** What keeps a worker from deciding a write, where one process would have. */
export const DOUBTS = {
  takenOver: doubt(
    'worker',
    'its worker took the database over after it was sent, and has no baseline from before it',
  ),
  oldBaseline: doubt(
    'baseline',
    "its worker's latest snapshot was too old to be its baseline, since Kafka was down or a poll takes too long",
  ),
  unheld: doubt(
    'kafka',
    'Kafka had not taken it within hold_ms, so it went to the app with no known baseline',
  ),
  lostGateway: doubt(
    'gateway',
    'its gateway fell silent before it told of the answer, so the app may still be at work',
  ),
  unheard: doubt(
    'neighbour',
    'the worker may not have heard of every write in time, so rows in its window may be theirs',
  ),
  repeatsUnjudged: doubt(
    'retry',
    'it repeats a write that could not be judged, and that may have landed too',
  ),
  lostSession: doubt('guard', 'its guard and its worker lost each other before the verdict'),
  otherKey: doubt('key', `its gateway has another ${KEY_VARIABLE} than its worker`),
  otherCheck: doubt('check', 'its gateway has another version of its route or check than its worker'),
}
