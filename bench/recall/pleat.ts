import { mock } from 'node:test'
import { createService, type Service } from '../../main/index.ts'
import { scriptedModel } from '../../main/testing/index.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { PROMPT_TOKENS } from './baselines.ts'
import { answerable, type Annotated, turnsOf } from './data-set.ts'

const limits = { window: PROMPT_TOKENS + 1000, maxOutput: 1000 }

/** Imports the conversation and compacts it once, with no model. */
export async function afterCompaction(conversation: Annotated): Promise<boolean[]> {
  const service = await createService({ limits })
  const { conversations } = await service.importFiles([conversation.file])
  const conversationId = conversations[0]!.id
  await service.call('compact', { conversationId })
  return askAll(service, conversationId, conversation)
}

/**
 * Sends each user message on its recorded date, to a model that gives the recorded reply. Its summaries use their whole
 * budget and say nothing, so they earn no credit and leave no extra room.
 */
export async function afterReplay(conversation: Annotated, count: TokenCounter): Promise<boolean[]> {
  let reply = ''
  const model = scriptedModel({
    ...limits,
    reply: () => reply,
    summary: ({ maxOutputTokens }) => emptyRecords(maxOutputTokens / 2, count),
  })
  // A person's pause between messages lets the background summary finish. Here it is awaited, so that runs repeat.
  const service = await createService({ model, turnMaintenanceMode: 'foreground' })
  const { id: conversationId } = await service.call('createConversation', {})
  mock.timers.enable({ apis: ['Date'], now: Date.now() })
  for (const turn of turnsOf(conversation.messages)) {
    mock.timers.setTime(turn.at)
    reply = turn.reply
    await service.call('send', { conversationId, text: turn.text })
    await service.settled(conversationId)
  }
  mock.timers.reset()
  return askAll(service, conversationId, conversation)
}

async function askAll(service: Service, conversationId: string, conversation: Annotated): Promise<boolean[]> {
  const results = await answerable(conversation, async (next) => {
    const { messages, tokens } = await service.call('inspect', { conversationId, next })
    if (tokens > PROMPT_TOKENS) throw new Error(`A request of ${tokens} tokens is over the budget.`)
    return messages.map(({ content }) => (typeof content === 'string' ? content : '')).join('\n')
  })
  await service.close()
  return results
}

function emptyRecords(tokens: number, count: TokenCounter): string {
  const record = (number: number): string => `- Record ${number}: the conversation went on.\n`
  return Array.from({ length: Math.floor(tokens / count(record(100))) }, (_, at) => record(at)).join('')
}
