import type { CommandEntry } from './command.js'

const LEARN_STEPS: readonly CommandEntry[] = [
  ['collect', () => import('./learn-collect.js'), 'watch live writes, and note what else they move'],
  ['propose', () => import('./learn-propose.js'), "propose excuses for the app's own bookkeeping"],
  ['approve', () => import('./learn-approve.js'), "write a proposal's excuses into the contracts"],
]

export const COMMANDS: readonly CommandEntry[] = [
  ['demo', () => import('./demo.js'), 'check good and faulty saves in a small built-in app'],
  ['init', () => import('./init.js'), 'start a project: say where the app and its database are'],
  [
    'teach',
    () => import('./teach.js'),
    'use the app through a proxy, and get a check for each kind of write',
  ],
  ['answer', () => import('./answer.js'), "list a kind's open questions, or answer one"],
  ['approve', () => import('./approve.js'), "put a project's checks in force"],
  ['status', () => import('./status.js'), 'list the kinds, and say which a migration has touched'],
  ['diff', () => import('./diff.js'), 'list the rows that a command moves'],
  ['doctor', () => import('./doctor.js'), 'say what a database allows, and how to make checks faster'],
  ['fixture', () => import('./fixture.js'), 'serve a small faulty app to try readback on'],
  ['record', () => import('./record.js'), 'record one save, from which a check can be generated'],
  [
    'scaffold-verifier',
    () => import('./scaffold-verifier.js'),
    'write a check from recordings, and prove it',
  ],
  ['compile', () => import('./compile.js'), 'turn a recording into a bundle that can be replayed'],
  ['replay', () => import('./replay.js'), 'do a recorded save again with new values, and judge it'],
  ['qualify', () => import('./qualify.js'), 'run a save several times, and attack its check with faults'],
  ['verify-run', () => import('./verify-run.js'), 'judge one write against a contract'],
  ['mcp', () => import('./mcp.js'), 'let an agent check its own writes, over MCP'],
  ['learn', LEARN_STEPS, "learn the app's own bookkeeping, and excuse it"],
  ['shadow', () => import('./shadow.js'), 'judge live writes through a proxy, and block none'],
  ['explain', () => import('./explain.js'), 'show one live verdict in full, with its rows and their values'],
  ['guard', () => import('./guard.js'), 'hold an agent to its task: refuse, check and stop its writes'],
  ['worker', () => import('./worker.js'), "judge the writes of a fleet's gateways, from Kafka"],
  ['undo', () => import('./undo.js'), "print SQL that would take back a refuted write's rows"],
  ['make-key', () => import('./make-key.js'), 'make a key that signs receipts'],
  ['check-receipt', () => import('./check-receipt.js'), 'check signed receipts, offline'],
  ['review', () => import('./review.js'), 'record your own decision on each write that shadow saw'],
  ['analyze-shadow', () => import('./analyze-shadow.js'), "measure a judge against people's decisions"],
]
