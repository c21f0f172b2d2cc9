import { execFileSync } from 'node:child_process'

// Tests of the command run the built binary, as a user does.
export default function build() {
  // Set it while `npm run build -- --watch` is running.
  if (process.env.READBACK_TEST_BUILT) return
  execFileSync('npx', ['tsc', '--build', '--noCheck', '.', 'src/web/browser'], { stdio: 'inherit' })
}
