import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { startChat } from '../service/chat.ts'
import { upload } from '../service/upload.ts'
import { chatGpt, type Line } from '../transfer/samples.ts'
import { proposal } from './examples.ts'
import { otherTalk, recallIn } from './folded.ts'

const ORDER = 'Write the greenhouse irrigation proposal'
const STATEMENT = 'The plumber comes on Tuesday at 9.'
const CORRECTION = 'Change of plan: the plumber comes on Friday at 14.'
/** One day's exchange each, oldest first. */
const DAYS = [
  [ORDER, proposal(1)],
  [STATEMENT, 'Noted.'],
  [ORDER, proposal(2)],
  [CORRECTION, 'Noted.'],
  [ORDER, proposal(3)],
]

/** A ChatGPT export in which each day was spent in the conversation of that number. */
function exportOf(homes: number[], talk: number) {
  const byHome = Map.groupBy(DAYS.keys(), (day) => homes[day])
  return Array.from(byHome, ([home, days]) => {
    const lines: Line[] = []
    for (const day of days) {
      for (const text of [...otherTalk(talk).map((message) => message.text), ...DAYS[day]!]) {
        const when = { create_time: 1_750_000_000 + day * 86_400 + lines.length }
        const role = lines.length % 2 ? 'assistant' : 'user'
        lines.push([`m${lines.length}`, lines.at(-1)?.[0] ?? null, role, text, when])
      }
    }
    return { home: home!, conversation: chatGpt(lines, { id: `c${home}`, title: `Chat ${home}` }) }
  })
    .toSorted((a, b) => a.home - b.home)
    .map(({ conversation }) => conversation)
}

test('W1, W2, W3: in a project the dates say what is newest, however its conversations overlap or were imported', async () => {
  const anyHomes = fc.array(fc.nat(4), { minLength: DAYS.length, maxLength: DAYS.length })
  await fc.assert(
    fc.asyncProperty(anyHomes, fc.constantFrom(0, 20), async (homes, talk) => {
      const chat = await startChat({ model: { window: 16_000 } })
      const { service } = chat
      const { id: projectId } = await service.call('createProject', { name: 'Garden' })
      const uploadId = await upload(service, JSON.stringify(exportOf(homes, talk)))
      await service.call('import', { uploadId, projectId })
      const asker = chat.on((await service.call('createConversation', { projectId })).id)

      for (const message of ['Translate the irrigation proposal into German', 'Shorten the final version']) {
        const recall = recallIn(await asker.next(message))
        expect(recall).toContain(`[Newest version, whole]\n${proposal(3)}`)
        expect(recall.match(/Newest version/g)).toHaveLength(1)
      }
      const recall = recallIn(await asker.next('When does the plumber come?'))
      expect(recall).toContain(STATEMENT)
      expect(recall.split(STATEMENT)[1]).toContain(`[May correct what came before]\n${CORRECTION}`)
    }),
    // An export lists the newest conversation first.
    { seed: 1, numRuns: 30, examples: [[[4, 3, 2, 1, 0], 20]] },
  )
})
