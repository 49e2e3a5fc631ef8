import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { mock } from 'node:test'
import { createService, type Service } from '../../main/index.ts'
import { scriptedModel } from '../../main/testing/index.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { PROMPT_TOKENS } from './baselines.ts'
import { type Annotated, turnsOf } from './data-set.ts'

export const SMALL = { window: PROMPT_TOKENS + 1000, maxOutput: 1000 }

/** A conversation that can be asked what its next request would be. */
export interface Chat {
  ask(next: string): Promise<{ text: string; recallTokens: number }>
  close(): Promise<void>
}

/** Imports the conversation and compacts it once, with no model. */
export async function afterCompaction({ file }: Annotated): Promise<Chat> {
  const service = await createService({ limits: SMALL })
  const conversationId = (await service.importFiles([file])).conversations[0]!.id
  await service.call('compact', { conversationId })
  return chatOf(service, conversationId)
}

/** Imports each day as a conversation of one project, and starts a new conversation there. */
export async function inProject({ messages }: Annotated, scratch: string): Promise<Chat> {
  const service = await createService({ limits: SMALL })
  const { id: projectId } = await service.call('createProject', { name: 'Days' })
  const file = join(scratch, 'day.json')
  for (const [day, own] of Map.groupBy(messages, ({ createdAt }) => createdAt?.slice(0, 10))) {
    writeFileSync(file, JSON.stringify({ title: `Chat of ${day}`, messages: own }))
    await service.importFiles([file], { projectId })
  }
  return chatOf(service, (await service.call('createConversation', { projectId })).id)
}

/**
 * Sends each user message on its recorded date, to a model that gives the recorded reply. Its summaries use their whole
 * budget and say nothing, so they earn no credit and leave no extra room. `recalled` has the tokens that each turn
 * recalled once something was folded.
 */
export async function afterReplay(
  { messages }: Annotated,
  count: TokenCounter,
  limits = SMALL,
): Promise<Chat & { recalled: number[] }> {
  let reply = ''
  const recalled: number[] = []
  const model = scriptedModel({
    ...limits,
    reply({ texts }) {
      const recall = /<recalled[^]*<\/recalled[^>]*>/.exec(texts.at(-1)!)?.[0] ?? ''
      if (texts.some((text) => text.includes('<summary'))) recalled.push(count(recall))
      return reply
    },
    summary: ({ maxOutputTokens }) => emptyRecords(maxOutputTokens / 2, count),
  })
  // A person's pause between messages lets the background summary finish. Here it is awaited, so that runs repeat.
  const service = await createService({ model, turnMaintenanceMode: 'foreground' })
  const { id: conversationId } = await service.call('createConversation', {})
  mock.timers.enable({ apis: ['Date'], now: Date.now() })
  for (const turn of turnsOf(messages)) {
    mock.timers.setTime(turn.at)
    reply = turn.reply
    await service.call('send', { conversationId, text: turn.text })
    await service.settled(conversationId)
    model.requests.length = 0
  }
  mock.timers.reset()
  return { ...chatOf(service, conversationId), recalled }
}

function chatOf(service: Service, conversationId: string): Chat {
  return {
    async ask(next) {
      const { messages, parts } = await service.call('inspect', { conversationId, next })
      const texts = messages.map(({ content }) => (typeof content === 'string' ? content : ''))
      return { text: texts.join('\n'), recallTokens: parts.recall }
    },
    close: () => service.close(),
  }
}

function emptyRecords(tokens: number, count: TokenCounter): string {
  const record = (number: number): string => `- Record ${number}: the conversation went on.\n`
  return Array.from({ length: Math.floor(tokens / count(record(100))) }, (_, at) => record(at)).join('')
}
