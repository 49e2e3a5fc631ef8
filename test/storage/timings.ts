// Times the bulk work on generated conversations. Arguments: how many messages, and the folder of a built Pleat 0.1.0.
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { createService } from 'pleat-chat/main'
import { scriptedModel } from 'pleat-chat/testing'
import { createDice } from '../simulation/dice.ts'

const messages = Number(process.argv[2] ?? 20_000)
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

const rows: Record<string, object> = {}
async function time<Result>(name: string, work: () => Promise<Result>) {
  const delay = monitorEventLoopDelay({ resolution: 5 })
  delay.enable()
  await sleep(10)
  const [start, before] = [performance.now(), process.cpuUsage()]
  const result = await work()
  const [ms, { user, system }] = [performance.now() - start, process.cpuUsage(before)]
  await sleep(10)
  rows[name] = {
    ms: Math.round(ms),
    cpuMs: Math.round((user + system) / 1000),
    longestBlockMs: Math.round(delay.max / 1e6),
  }
  return result
}

const open = (name: string) =>
  createService({ dataDir: join(folder, name), model: scriptedModel({ window: 8192 }) })
let service = await open('first')
const { id: chatId } = await service.call('createConversation', {})

/** The user goes on chatting meanwhile. */
async function whileChatting<Result>(work: Promise<Result>) {
  const ended = work.then(() => true)
  while (!(await Promise.race([ended, sleep(500)])))
    await service.call('send', { conversationId: chatId, text: 'Hello' })
  return work
}

const { conversations } = await time('import', () => whileChatting(service.importFiles([source])))
const [{ id: conversationId }, small] = conversations as [{ id: string }, { id: string }]
await time('search, common words', () => service.call('search', { query: 'w1x w2x w3x' }))
await time('search, rare words', () => service.call('search', { query: 'w1x w10ax w11bx' }))
await time('find', () => service.call('find', { conversationId, query: 'no such text' }))
const backup = await time('backup', () => whileChatting(service.backup(join(folder, 'backup.json'))))
const megabytes = (path: string) => Math.round(statSync(path).size / 2 ** 20)
console.log(`Database ${megabytes(join(folder, 'first/pleat.db'))} MB, backup ${megabytes(backup.path)} MB`)
await time('delete a message', () => service.call('deleteItem', { conversationId: small.id, seq: 1 }))
await time('scrub at close', () => service.close())
service = await open('first')
await time('delete the long conversation', () => service.call('deleteConversation', { conversationId }))
await time('scrub of it at close', () => service.close())
console.log(`Then ${megabytes(join(folder, 'first/pleat.db'))} MB`)

service = await open('restored')
await time('restore', () => service.importFiles([backup.path]))
await service.close()

if (process.argv[3]) {
  const released = await import(join(process.argv[3], 'dist/main.js'))
  const old = await released.createService({ dataDir: join(folder, 'old') })
  await old.importFiles([source]).then(() => old.close())
  service = await time('migration', () => open('old'))
  await time('indexing after it', () => service.call('search', { query: 'w1x' }))
  await service.close()
}
console.table(rows)
rmSync(folder, { recursive: true })
