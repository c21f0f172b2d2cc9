export { settlesWithin } from '../model/settles-within.js'
