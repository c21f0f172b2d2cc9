// A column that says where the request came from, which only its form can test.
import { isAddress, isUserAgent } from '../../judge/values/text-tests.js'
import { type Explanation, type Question, valuesIn } from './explanation.js'
import { wordsOf } from './names.js'
import { distinctCount, plain, storedIn } from './indexed-save.js'

/** A column's name, or the start of a value, that shows it to be about the client and no constant. */
const CLIENT = {
  address: {
    name: /(^| )(ip|ipv\d|ipaddr\w*|addr\w*|host\w*|remote|origin|client)( |$)/,
    value: /^(127|10|172|192)\.|:/,
  },
  user_agent: {
    name: /agent|browser|client|device|(^| )ua( |$)/,
    value:
      /^(mozilla|curl|wget|node|undici|axios|python|go-http|okhttp|java|ruby|postman|httpie|playwright)/i,
  },
}

/** A client's address or user agent is the same in every recording, but must not be taken for a constant. */
export function clientTrait(question: Question): Explanation | undefined {
  const values = valuesIn(question)
  if (distinctCount(values) > 1 && !values.every(isUserAgent)) return undefined
  const [is, test] = values.every(isAddress)
    ? (['address', isAddress] as const)
    : (['user_agent', isUserAgent] as const)
  const isNamed = CLIENT[is].name.test(wordsOf(question.column.name).join(' '))
  if (!values.every((value) => test(value) && (isNamed || CLIENT[is].value.test(plain(value)))))
    return undefined
  return { spelled: { is }, kind: 'form', holds: (sample) => test(storedIn(sample, question.column.name)) }
}
