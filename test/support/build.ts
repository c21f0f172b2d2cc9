import { execFileSync } from 'node:child_process'

// Tests of the command run the built binary, as a user does.
export default function build() {
  execFileSync('npx', ['tsc', '--noCheck'], { stdio: 'inherit' })
}
