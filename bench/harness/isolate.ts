import { fork } from 'node:child_process'
import type { Bench } from './measure.ts'

/** Runs an exported function of the module at `url` in a new process, so that no contender warms or burdens another. */
export function isolate<Input extends unknown[], Output>(
  url: string,
  trial: (bench: Bench, ...input: Input) => Promise<Output>,
  bench: Bench,
  ...input: Input
): Promise<Output> {
  const child = fork(new URL('trial-process.ts', import.meta.url), {
    execArgv: [...process.execArgv, '--expose-gc', '--no-warnings'],
    // No key, tracing switch or settings file of the user's reaches a contender.
    env: { PATH: process.env.PATH, HOME: bench.scratch, PI_OFFLINE: '1' },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
  child.send({ url, name: trial.name, input: [bench, ...input] })
  return new Promise((resolve, reject) => {
    let reply: { output: Output } | undefined
    child.once('message', (message) => (reply = message as { output: Output }))
    child.once('close', () => {
      if (reply) resolve(reply.output)
      else reject(new Error(`${trial.name} failed for ${JSON.stringify(input)}`))
    })
  })
}
