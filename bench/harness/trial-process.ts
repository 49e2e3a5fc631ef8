import { once } from 'node:events'

const [task] = (await once(process, 'message')) as [{ url: string; name: string; input: unknown[] }]
const trials = (await import(task.url)) as Record<string, (...input: unknown[]) => Promise<unknown>>
process.send!({ output: await trials[task.name]!(...task.input) }, () => process.exit())
