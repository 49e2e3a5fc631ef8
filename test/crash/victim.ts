// Chats and compacts until it is killed, and prints each thing that the service acknowledges.
import { writeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { createService } from 'pleat-chat/main'
import { scriptedModel } from 'pleat-chat/testing'

const [dataDir, conversationId] = process.argv.slice(2) as [string, string]
const countTokens = (text: string) => Math.ceil(text.length / 4)
const report = (fact: object) => writeSync(1, `${JSON.stringify(fact)}\n`)
let replies = 0
const model = scriptedModel({
  window: 2048,
  countTokens,
  // Some replies last long enough to be saved while they stream.
  reply: () => ({
    text: Array(12).fill('A few more words of the reply arrive. '),
    pieceDelayMs: ++replies % 3 ? 1 : 30,
  }),
  summary: () => sleep(8, '- A summary of what was said.'),
})
const service = await createService({ dataDir, model, countTokens })
service.subscribe(({ event }) => {
  if (event.type !== 'item') return
  const { item } = event
  const running =
    item.role === 'compaction'
      ? item.compaction.status === 'running'
      : 'status' in item && item.status === 'streaming'
  report(
    running
      ? { doing: item.role === 'compaction' ? (item.compaction.stage ? 'stage' : 'compaction') : 'stream' }
      : { item },
  )
})
report({ doing: 'start' })

for (let turn = 0; ; turn++) {
  const texts = [0, 1].map((part) => `${process.pid}.${turn}.${part} `.padEnd(400, 'words of a question '))
  for (const text of texts)
    await service.call('send', { conversationId, text }).then(() => report({ sent: text }))
  await service.settled(conversationId)
  // Taking back the last few cuts leaves several windows to fold, in stages.
  for (let undone = 0; undone < 3; undone++)
    await service.call('undoCompaction', { conversationId }).catch(() => {})
  await service.call('compact', { conversationId }).catch(() => {})
}
