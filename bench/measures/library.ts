import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Service } from '../../main/index.ts'
import { importJson, newestConversation, startService, takeTurn } from '../engines/pleat.ts'
import { Corpus } from '../harness/corpus.ts'
import { chatGptConversation } from '../harness/exports.ts'
import { isolate } from '../harness/isolate.ts'
import type { Bench, Measure } from '../harness/measure.ts'
import { compareSizes, Stopwatch, type Timings } from '../harness/stopwatch.ts'
import { copyOfStored, instantModel, newFolder, prepareStored } from '../harness/stored.ts'

const LINEAR = true

async function exportAll(
  service: Service,
  conversationId: string,
  format: 'messages' | 'markdown' | 'archive',
): Promise<void> {
  let next: string | undefined
  do next = (await service.call('export', { conversationId, format, next })).next
  while (next)
}

/** What users do with one conversation of `size` messages. */
async function timeLongConversation(bench: Bench, size: number, watch: Stopwatch): Promise<void> {
  const corpus = new Corpus(bench.data, 0.8)
  const model = instantModel(corpus)
  const folder = copyOfStored(bench, 'Pleat', size)
  let service = await startService(folder, model)
  const conversationId = await newestConversation(service)
  const thread = { conversationId }
  const turn = (id = conversationId): Promise<void> => takeTurn(service, id, corpus.take())

  const { length } = await watch.time('Open', () => service.call('open', thread))
  await watch.time('First turn after a start', turn)
  await watch.time('Load an old page', () => service.call('loadPage', { ...thread, page: 7 }))
  await watch.time('Search, common word', () => service.call('search', { query: 'time' }))
  await watch.time('Search, rare words', () => service.call('search', { query: 'pottery workshop' }))
  await watch.time(
    'Find in the conversation',
    () => service.call('find', { ...thread, query: 'pottery' }),
    LINEAR,
  )
  await watch.time('Inspect the next request', () =>
    service.call('inspect', { ...thread, next: corpus.take() }),
  )
  await watch.time('Pin a folded message', () => service.call('pin', { ...thread, seq: 10 }))
  for (let more = 0; more < 30; more++) await turn()
  await watch.time('Compact', () => service.call('compact', thread))
  await watch.time('Summary and loss report', () => service.call('getCompaction', thread), LINEAR)
  await watch.time('Undo a compaction', () => service.call('undoCompaction', thread))
  const side = await watch.time('Start and open a side conversation', async () => {
    const started = await service.call('startSide', thread)
    await service.call('open', { conversationId: started.id })
    return started
  })
  await watch.time('Turn in a side conversation', () => turn(side.id))
  await watch.time('Regenerate', async () => {
    await service.call('regenerate', { ...thread, seq: length + 1 })
    await service.settled(conversationId)
  })
  for (const format of ['messages', 'markdown', 'archive'] as const) {
    await watch.time(`Export ${format}`, () => exportAll(service, conversationId, format), LINEAR)
  }
  await watch.time(
    'Delete a folded message',
    () => service.call('deleteItem', { ...thread, seq: 20 }),
    LINEAR,
  )
  await watch.time('Turn after that', turn, LINEAR)
  assert.equal(model.replies, 34)
  await watch.time('Close, with the scrub', () => service.close(), LINEAR)
  service = await startService(folder, model)
  await watch.time('Delete the conversation', () => service.call('deleteConversation', thread), LINEAR)
  await watch.time('Close, with the scrub of all of it', () => service.close(), LINEAR)
}

/** A conversation that wrote `count` programs, each in two versions. */
async function timeWorks(bench: Bench, count: number, watch: Stopwatch): Promise<void> {
  const corpus = new Corpus(bench.data, 0.5)
  const folder = newFolder(bench)
  const service = await startService(folder, instantModel(corpus))
  const messages = Array.from({ length: count }, (_, index) => {
    const steps = Array.from(
      { length: 12 },
      (_each, at) => `  log${index}_${at}(${JSON.stringify(corpus.take(40))})`,
    )
    const reply = (lines: string[]) => ({
      role: 'assistant',
      content: `\`\`\`js\nfunction report${index}() {\n${lines.join('\n')}\n}\n\`\`\``,
    })
    return [
      { role: 'user', content: `Write report${index}.` },
      reply(steps),
      { role: 'user', content: 'Drop the last step.' },
      reply(steps.slice(0, -1)),
    ]
  }).flat()
  const thread = { conversationId: await importJson(service, folder, { messages }) }
  await watch.time('Works: fold them', () => service.call('compact', { ...thread, quick: true }), LINEAR)
  assert.ok((await watch.time('Works: list', () => service.call('listWorks', thread), LINEAR)).length > 0)
  await watch.time('Works: turn about one', () =>
    takeTurn(service, thread.conversationId, `Add comments to report${count >> 1}.`),
  )
  await service.close()
}

/** Other things that can be many or large: `count` regenerations, conversations, and kilobytes of one attachment. */
async function timeOtherSizes(bench: Bench, count: number, watch: Stopwatch): Promise<void> {
  const corpus = new Corpus(bench.data, 0.9)
  const folder = newFolder(bench)
  const model = instantModel(corpus)
  const service = await startService(folder, model)

  const texts = Array.from({ length: count + 1 }, () => corpus.take(100))
  const conversationId = await importJson(
    service,
    folder,
    chatGptConversation(
      'r',
      texts,
      texts.map((_, index) => (index ? 0 : -1)),
    ),
  )
  const answer = { conversationId, seq: 1 }
  await watch.time('Regenerations: open', () => service.call('open', { conversationId }), LINEAR)
  await watch.time('Regenerations: switch', () => service.call('switchFork', { ...answer, index: 5 }), LINEAR)
  await watch.time(
    'Regenerations: one more',
    () => service.call('regenerate', answer).then(() => service.settled(conversationId)),
    LINEAR,
  )

  const file = join(folder, 'many.json')
  writeFileSync(
    file,
    JSON.stringify(texts.map((text, index) => chatGptConversation(`c${index}`, [text, 'Yes.'], [-1, 0]))),
  )
  const { conversations } = await watch.time(
    'Conversations: import',
    () => service.importFiles([file]),
    LINEAR,
  )
  const { next } = await watch.time('Conversations: list', () => service.call('hello', {}))
  await watch.time('Conversations: next page', () => service.call('listConversations', { after: next }))
  await watch.time('Conversations: search', () => service.call('search', { query: 'time' }))

  const { id: projectId } = await service.call('createProject', { name: 'All' })
  const conversationIds = conversations.slice(1).map(({ id }) => id)
  await watch.time(
    'Project: move them in',
    () => service.call('moveConversations', { conversationIds, projectId }),
    LINEAR,
  )
  const asking = await service.call('createConversation', { projectId })
  const ask = (index: number) => () =>
    takeTurn(service, asking.id, `What did we say about ${texts[index]!.slice(0, 50)}?`)
  await watch.time('Project: first turn', ask(7), LINEAR)
  await watch.time('Project: next turn', ask(70))

  const bytes = Buffer.from(
    corpus
      .history(count, 1000)
      .map((message) => message.content)
      .join('\n'),
  )
  const attachment = await watch.time(
    'Attachment: upload',
    async () => {
      for (let offset = 0; offset < bytes.length; offset += 2 ** 19) {
        await service.call('upload', {
          uploadId: 'u',
          offset,
          base64: bytes.toString('base64', offset, offset + 2 ** 19),
        })
      }
      return service.call('attach', { uploadId: 'u', name: 'notes.txt' })
    },
    LINEAR,
  )
  await watch.time(
    'Attachment: send',
    () => takeTurn(service, conversationId, corpus.take(), [attachment.id]),
    LINEAR,
  )
  await watch.time('Attachment: next turn', () => takeTurn(service, conversationId, corpus.take()))
  assert.equal(model.replies, 5)
  await service.close()
}

export async function timeOperations(bench: Bench, size: number): Promise<Timings> {
  const watch = new Stopwatch()
  await timeLongConversation(bench, size, watch)
  await timeOtherSizes(bench, size / 10, watch)
  await timeWorks(bench, size / 100, watch)
  return watch.timings
}

export const measure: Measure = async (bench) => {
  const [usual, large] = [bench.sizes[3] / 10, bench.sizes[3]]
  await prepareStored(bench, ['Pleat'], [usual, large])
  const timings = (size: number): Promise<Timings> => isolate(import.meta.url, timeOperations, bench, size)
  return compareSizes('Library', await timings(usual), await timings(large), { blocks: true })
}
