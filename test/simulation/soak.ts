// 10,000 turns across 20 conversations with faults: node --expose-gc --conditions=pleat-source test/simulation/soak.ts
import assert from 'node:assert/strict'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createService } from 'pleat-chat/main'
import { createChatStore } from 'pleat-chat/store'
import { checkGuarantees, createChannelPair } from 'pleat-chat/testing'
import { Actors, countTokens } from './actors.ts'
import { createDice } from './dice.ts'

const dice = createDice(1)
const actors = new Actors(dice)
actors.release(true)
const dataDir = mkdtempSync(join(tmpdir(), 'pleat-soak-'))
const model = actors.model('soak', 8192)
const service = await createService({ dataDir, model, countTokens, tools: actors.tools() })
const channel = createChannelPair()
service.connect(channel.service)
const store = createChatStore(channel.client)
const ids = await Promise.all(
  Array.from({ length: 20 }, async () => (await store.call('createConversation', {})).id),
)
for (const id of ids) store.open(id)

async function takeTurn(conversationId: string) {
  await store.call('send', { conversationId, text: actors.text(dice.pick([10, 60, 300])) })
  if (dice.chance(0.03)) await store.call('stop', { conversationId })
  if (dice.chance(0.02)) await store.call('compact', { conversationId }).catch(() => {})
  await service.settled(conversationId)
}

const samples = []
for (let turns = 20; turns <= 10_000; turns += 20) {
  actors.summaryMood = dice.pick(['well', 'well', 'well', 'flaky', 'down'] as const)
  await Promise.all(ids.map(takeTurn))
  // The fakes keep what they saw, which is not the service's memory.
  model.requests.length = 0
  actors.seenBy.clear()
  if (dice.chance(0.05)) {
    channel.disconnect()
    channel.reconnect()
  }
  if (turns % 1000 > 0) continue
  gc!()
  const { heapUsed, rss } = process.memoryUsage()
  const handles = process.getActiveResourcesInfo().length
  samples.push({
    turns,
    heapMB: Math.round(heapUsed / 2 ** 20),
    rssMB: Math.round(rss / 2 ** 20),
    files: readdirSync('/dev/fd').length,
    handles,
  })
}
console.table(samples)
for (const id of ids) assert.deepEqual(await checkGuarantees(service, id), [])
assert.ok(samples.at(-1)!.heapMB <= 1.2 * samples[4]!.heapMB, 'the heap keeps growing')
assert.equal(samples.at(-1)!.files, samples[0]!.files)
store.dispose()
await service.close()
rmSync(dataDir, { recursive: true })
