// Times the migration of generated conversations. Arguments: how many messages, and the folder of a built Pleat 0.1.0.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createService } from 'pleat-chat/main'
import { createDice } from '../simulation/dice.ts'

const messages = Number(process.argv[2])
const folder = mkdtempSync(join(tmpdir(), 'pleat-timings-'))
const dice = createDice(1)
/** Words are as unevenly frequent as in real text. */
const word = () => `w${Math.floor(50_000 ** (dice.below(1e6) / 1e6)).toString(36)}x`
const chat = (length: number) => ({
  messages: Array.from({ length }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: Array.from({ length: at % 2 ? 250 : 40 }, word).join(' '),
  })),
})
// One conversation has half of the messages, and the others a hundred each.
const source = join(folder, 'chats.json')
writeFileSync(
  source,
  JSON.stringify([chat(messages / 2), ...Array.from({ length: messages / 200 }, () => chat(100))]),
)

async function time<Result>(name: string, work: () => Promise<Result>) {
  const before = process.cpuUsage()
  const result = await work()
  const { user, system } = process.cpuUsage(before)
  console.log(`${name}: ${Math.round((user + system) / 1000)} ms of CPU`)
  return result
}

const options = { dataDir: join(folder, 'data') }
const released = await import(join(process.argv[3]!, 'dist/main.js'))
const old = await released.createService(options)
await old.importFiles([source]).then(() => old.close())
const service = await time('Migration', () =>
  createService({ ...options, countTokens: (text) => text.length }),
)
await time('Indexing', () => service.call('search', { query: 'w1x' }))
await service.close()
rmSync(folder, { recursive: true })
