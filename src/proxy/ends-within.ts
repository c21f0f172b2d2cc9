export { settlesWithin as endsWithin } from '../model/settles-within.js'
