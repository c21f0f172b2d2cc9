import { execFileSync } from 'node:child_process'

// Tests of the command run the built binary, as a user does.
export default function build() {
  // Set it if the build is up to date.
  if (process.env.READBACK_TEST_BUILT) return
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' })
}
