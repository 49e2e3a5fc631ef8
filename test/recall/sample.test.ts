import { createService } from 'pleat-chat/main'
import { expect, onTestFinished, test } from 'vitest'

test('the sample shows one fact coming back in a few lines, and a document whole', async () => {
  const service = await createService({ limits: { window: 4096, maxOutput: 1024 } })
  onTestFinished(() => service.close())
  const conversationId = (await service.importFiles(['app/sample/sample-conversation.json']))
    .conversations[0]!.id
  await service.call('compact', { conversationId })
  const recalled = async (next: string) => (await service.call('inspect', { conversationId, next })).recalled
  expect(await recalled('What was the loan number?')).toMatchObject([{ seq: 24 }])
  expect(await recalled('Translate the poster into Dutch.')).toMatchObject([
    { seq: 53, from: 0, note: 'newest' },
  ])
  expect(await service.call('listWorks', { conversationId })).toContainEqual(
    expect.objectContaining({ title: 'Broken? Bring it.', versions: [expect.anything(), expect.anything()] }),
  )
})
