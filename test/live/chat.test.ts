// PLEAT_BASE_URL=http://127.0.0.1:8080/v1 npm run test:live
// PLEAT_MODEL names the model if the server has several, and PLEAT_API_KEY is its key.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createService, openAiCompatibleModel, type Service } from 'pleat-chat/main'
import { afterAll, expect, test } from 'vitest'
import { FACTS, SMALL_TALK } from './facts.ts'

const WINDOW = 2048
const MOST_TURNS = 100

const { PLEAT_BASE_URL: baseUrl, PLEAT_MODEL: name } = process.env
if (!baseUrl) throw new Error('Set PLEAT_BASE_URL to the address of an OpenAI-compatible server.')
const model = await openAiCompatibleModel({ baseUrl, model: name, window: WINDOW })

const dataDir = mkdtempSync(join(tmpdir(), 'pleat-live-'))
afterAll(() => rmSync(dataDir, { recursive: true }))
const start = (recall: boolean) =>
  createService({ dataDir, model, recall, systemPrompt: 'Answer in one short sentence.' })

const { id: conversationId } = await start(true).then((service) =>
  service.call('createConversation', {}).finally(() => service.close()),
)
const thread = { conversationId }

async function reply(service: Service) {
  await service.settled(conversationId)
  const { items, state } = await service.call('open', thread)
  const last = items.findLast((item) => item.role !== 'compaction')
  expect(state.failure).toBeNull()
  if (last?.role !== 'assistant' || last.failure) throw new Error(`No reply: ${JSON.stringify(last)}`)
  return { text: last.text, askedAt: items.findLast((item) => item.role === 'user')!.seq }
}

async function say(service: Service, text: string) {
  await service.call('send', { ...thread, text })
  return reply(service)
}

test('a chat passes three automatic compactions and a manual one', async () => {
  const service = await start(true)
  try {
    const sent: string[] = []
    async function chat(fact?: string) {
      expect(sent.length).toBeLessThan(MOST_TURNS)
      const talk = (ahead: number) => SMALL_TALK[(sent.length + ahead) % SMALL_TALK.length]
      const text = (fact ? [fact, talk(0)] : [talk(0), talk(2), talk(4)]).join(' ')
      sent.push(text)
      await say(service, text)
    }
    for (const { statement } of FACTS) await chat(statement)
    while ((await service.call('stats', thread)).length < 3) await chat()
    // These leave the manual compaction something to fold, and no fact in the tail.
    await chat()
    await chat()
    await service.call('compact', thread).catch((error: Error) => {
      console.log(`The model's manual summary failed: ${error.message}`)
      return service.call('compact', { ...thread, quick: true })
    })

    const cuts = await service.call('stats', thread)
    console.table(cuts, [
      'trigger',
      'outcome',
      'inputTokens',
      'tokensAfter',
      'summaryTokens',
      'summaryCalls',
      'durationMs',
    ])
    console.log(
      `${model.name}, ${sent.length} turns: the model wrote ${cuts.filter((cut) => cut.outcome === 'model').length} of ${cuts.length} summaries.`,
    )
    console.log(`The last summary:\n${(await service.call('getCompaction', thread)).summary}`)
    expect(cuts.at(-1)?.trigger).toBe('manual')

    const exported = await service.call('export', { ...thread, format: 'messages' })
    for (const text of sent) expect(exported.text).toContain(text)
  } finally {
    await service.close()
  }
})

async function score(recall: boolean) {
  const service = await start(recall)
  try {
    const { context } = (await service.call('open', thread)).state
    expect(context.folded[0]?.to).toBeGreaterThanOrEqual(2 * FACTS.length)
    const { askedAt: seq } = await say(service, 'Thanks.')
    const total = { inRequest: 0, answered: 0 }
    for (const { question, answer } of FACTS) {
      const holds = (text: string) => new RegExp(`\\b${answer}\\b`, 'i').test(text)
      // Each question replaces the last, so that no answer can help another.
      await service.call('edit', { ...thread, seq, text: question })
      const { text } = await reply(service)
      const { messages } = await service.call('inspect', thread)
      total.inRequest += Number(
        holds(JSON.stringify(messages.slice(0, messages.findLastIndex(({ role }) => role === 'user') + 1))),
      )
      total.answered += Number(holds(text))
      console.log(`${holds(text) ? 'right' : 'wrong'}  ${question} ${JSON.stringify(text.slice(0, 100))}`)
    }
    await service.call('edit', { ...thread, seq, text: 'Thanks.' })
    await reply(service)
    return total
  } finally {
    await service.close()
  }
}

test('planted facts are asked for after compaction, with recall on and off', async () => {
  const scores = { 'recall on': await score(true), 'recall off': await score(false) }
  console.table(scores)
  expect(scores['recall on'].answered).toBeGreaterThanOrEqual(scores['recall off'].answered)
  expect(scores['recall on'].inRequest).toBeGreaterThanOrEqual(FACTS.length * 0.9)
})
