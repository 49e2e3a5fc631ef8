import { createService } from 'pleat-chat/main'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, onTestFinished, test } from 'vitest'
import { prose } from './items.ts'
import { TRIP, TRIP_RECORDS, TRIP_STATE } from './trip.ts'

const FIRST = '- The user tunes pianos in Graz.\nState of the work:\n- Open: the Steinway is flat'
const REFUSAL = "I'm sorry, but I can't help with summarizing this content."

/** A chat with one good summary and more to fold, on a model that is not trusted as a scripted one is. */
async function chatAfterOneFold(...summaries: string[]) {
  const replies = [FIRST, ...summaries]
  const scripted = scriptedModel({ window: 16_000, summary: () => replies.shift()! })
  const model = { ...scripted, languageModel: { ...scripted.languageModel, provider: 'real' } }
  const service = await createService({ model })
  onTestFinished(() => service.close())
  const { id: conversationId } = await service.call('createConversation', {})
  async function say(...texts: string[]) {
    for (const text of texts) {
      await service.call('send', { conversationId, text })
      await service.settled(conversationId)
    }
    return scripted.requests.findLast(({ kind }) => kind === 'chat')!.texts.join('\n')
  }
  const compact = () => service.call('compact', { conversationId })
  await say(`I tune pianos in Graz. The Steinway is flat. ${prose(40)}`, 'Right.', 'Well.')
  await compact()
  await say(
    ...TRIP.filter(({ role }) => role === 'user').map(({ text }) => text),
    prose(40),
    'Right.',
    'Well.',
  )
  return { say, compact, asked: () => scripted.requests.filter(({ kind }) => kind === 'summary') }
}

test('F8: after a reply that is no summary, the model is asked again, and its records follow the earlier ones', async () => {
  const { say, compact, asked } = await chatAfterOneFold(REFUSAL, `${TRIP_RECORDS}\n${TRIP_STATE}`)
  await compact()
  expect(asked()).toHaveLength(3)
  expect(await say('Thanks!')).toContain(
    `- The user tunes pianos in Graz.\n${TRIP_RECORDS}\n${TRIP_STATE}\n</summary>`,
  )
})

test('F8: after two such replies the compaction fails, and the summary is as it was', async () => {
  const { say, compact } = await chatAfterOneFold(REFUSAL, REFUSAL)
  await expect(compact()).rejects.toMatchObject({ failure: { code: 'not-a-summary' } })
  expect(await say('Thanks!')).toContain(`${FIRST}\n</summary>`)
})
