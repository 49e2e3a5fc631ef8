import * as fc from 'fast-check'
import { PleatError } from 'pleat-chat'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { commands } from '../../src/protocol/commands.ts'
import { chat, png } from './samples.ts'
import { workbench } from './workbench.ts'

const options = () => ({
  model: scriptedModel({ reply: () => 'A reply about parcels.' }),
  limits: { window: 4096 },
  // A cut that landed in the background would make two exports differ.
  turnMaintenanceMode: 'foreground' as const,
})

/** A conversation with a pin, two compactions, an image, a second branch, a side conversation and a draft. */
async function lived() {
  const bench = await workbench(options())
  const { service } = bench
  const conversationId = await bench.importOne(chat(30))
  const say = async (id: string, text: string, attachmentIds?: string[]) => {
    await service.call('send', { conversationId: id, text, attachmentIds })
    await service.settled(id)
  }
  await service.call('pin', { conversationId, seq: 2, quote: 'parcel P-1002' })
  await service.call('compact', { conversationId, quick: true, upToSeq: 20 })
  await service.call('compact', { conversationId, quick: true })
  const image = await service.call('attach', { uploadId: await bench.upload(png()), name: 'map.png' })
  await say(conversationId, 'Where is P-1010 on this map?', [image.id])
  const side = await service.call('startSide', { conversationId })
  await say(side.id, 'An aside')
  const { length } = await service.call('open', { conversationId })
  await service.call('regenerate', { conversationId, seq: length - 1 })
  await service.settled(conversationId)
  await say(conversationId, 'Only in the parent')
  const waiting = await service.call('attach', { uploadId: await bench.upload(png(9, 9)), name: 'later.png' })
  await service.call('saveDraft', { conversationId, text: 'Unsent', attachmentIds: [waiting.id] })
  return { ...bench, conversationId, sideId: side.id }
}

async function observe(bench: Awaited<ReturnType<typeof workbench>>, conversationId: string) {
  const { state, conversation } = await bench.service.call('open', { conversationId })
  const { cutId: _cut, summaryId: _summary, requestKey: _request, ...context } = state.context
  return {
    title: conversation.title,
    messages: await bench.messages(conversationId),
    request: (await bench.service.call('inspect', { conversationId, next: 'And P-1004?' })).messages,
    stats: await bench.service.call('stats', { conversationId }),
    sides: await Promise.all(state.sides.map((side) => bench.messages(side.id))),
    forks: state.forks,
    draft: state.draft,
    draftFiles: state.attachments.map(({ name }) => name),
    context,
  }
}

test('an archive restores everything, down to the next request and undo', async () => {
  const original = await lived()
  const restored = await workbench(options())
  const conversationId = await restored.importOne(await original.exported(original.conversationId, 'archive'))
  const before = await observe(original, original.conversationId)
  expect(before).toMatchObject({
    forks: [{ count: 2 }],
    sides: [expect.anything()],
    draftFiles: ['later.png'],
    context: { canUndo: true },
  })
  expect(await observe(restored, conversationId)).toEqual(before)

  await original.service.call('undoCompaction', { conversationId: original.conversationId })
  await restored.service.call('undoCompaction', { conversationId })
  const undone = (await observe(original, original.conversationId)).context
  expect(undone.folded).not.toEqual(before.context.folded)
  expect((await observe(restored, conversationId)).context).toEqual(undone)
})

test('an archive is a duplicate of its original, until that loses a message', async () => {
  const bench = await lived()
  const { conversationId } = bench
  const archive = await bench.exported(conversationId, 'archive')
  const before = await observe(bench, conversationId)
  expect((await bench.imported(archive)).conversations).toMatchObject([
    { id: conversationId, duplicate: true },
  ])

  await bench.service.call('deleteItem', { conversationId, seq: 5 })
  const copyId = await bench.importOne(archive)
  expect(copyId).not.toBe(conversationId)
  expect(await bench.importOne(archive)).toBe(copyId)
  expect((await observe(bench, conversationId)).context.pins).toEqual(before.context.pins)
  await bench.service.call('deleteConversation', { conversationId })
  expect(await observe(bench, copyId)).toEqual(before)
})

test('a newer archive brings its conversation up to date, and an older one changes nothing', async () => {
  const home = await lived()
  const { conversationId, service } = home
  const away = await workbench(options())
  const older = await home.exported(conversationId, 'archive')
  await away.importOne(older)
  const carry = async () =>
    (await away.imported(await home.exported(conversationId, 'archive'))).conversations

  await service.call('updateConversation', {
    conversationId,
    title: 'Parcels',
    systemPrompt: 'Be brief.',
    temperature: 0.2,
  })
  expect(await carry()).toMatchObject([{ id: conversationId, title: 'Parcels', added: 0, updated: true }])

  for (const id of [conversationId, home.sideId]) {
    await service.call('send', { conversationId: id, text: chat(1, 400)[0]!.content })
    await service.settled(id)
  }
  await service.call('send', { conversationId, text: 'And one more.' })
  await service.settled(conversationId)
  await service.call('pin', { conversationId, seq: 4 })
  await service.call('compact', { conversationId, quick: true })
  await service.call('saveDraft', { conversationId, text: 'Unsent, and longer' })
  expect(await carry()).toMatchObject([{ id: conversationId, added: 6, updated: true }])
  const expected = await observe(home, conversationId)
  expect(await observe(away, conversationId)).toEqual(expected)

  expect(await carry()).toMatchObject([{ duplicate: true }])
  expect((await away.imported(older)).conversations).toMatchObject([{ duplicate: true }])
  expect(await observe(away, conversationId)).toEqual(expected)
  expect(await away.listed()).toMatchObject([{ systemPrompt: 'Be brief.', temperature: 0.2 }])
})

test('a newer archive in an import that fails adds nothing, and can be imported afterwards', async () => {
  const [home, away] = [await workbench(options()), await workbench(options())]
  const conversationId = await home.importOne(chat(1))
  await away.importOne(await home.exported(conversationId, 'archive'))
  await home.service.call('send', { conversationId, text: 'Marmalade' })
  await home.service.settled(conversationId)
  const newer = away.file(await home.exported(conversationId, 'archive'))
  const found = async () => (await away.service.call('search', { query: 'marmalade' })).length

  // The second copy makes the import write the first before it meets the fault.
  await expect(away.service.importFiles([newer, newer, away.file('[', 'cut.json')])).rejects.toThrow(
    'cut.json',
  )
  expect([await found(), (await away.texts(conversationId)).length]).toEqual([0, 2])
  await away.service.importFiles([newer, newer])
  expect([await found(), (await away.texts(conversationId)).length]).toEqual([1, 4])
})

test('a conversation that went on in both folders keeps both ways, and the newer title', async () => {
  const [home, away] = [await workbench(options()), await workbench(options())]
  const conversationId = await home.importOne(chat(1))
  await away.importOne(await home.exported(conversationId, 'archive'))
  for (const [bench, text] of [
    [home, 'At home'],
    [away, 'Away'],
  ] as const) {
    await bench.service.call('updateConversation', { conversationId, title: text })
    await bench.service.call('send', { conversationId, text })
    await bench.service.settled(conversationId)
  }
  await away.imported(await home.exported(conversationId, 'archive'))
  expect(await away.listed()).toMatchObject([{ title: 'Away' }])
  expect((await away.texts(conversationId))[2]).toBe('Away')
  await away.service.call('switchFork', { conversationId, seq: 2, index: 1 })
  expect((await away.texts(conversationId))[2]).toBe('At home')
})

test('the archive of a promoted conversation holds what it inherited, and nothing else of its parent', async () => {
  const original = await lived()
  await original.service.call('promoteSide', { conversationId: original.sideId })
  const archive = await original.exported(original.sideId, 'archive')
  expect(archive).not.toContain('Only in the parent')
  const restored = await workbench(options())
  const { messages, request } = await observe(original, original.sideId)
  expect(await observe(restored, await restored.importOne(archive))).toMatchObject({ messages, request })
})

const DAMAGE = [
  ['"version":1', '"version":2', 'has version 2'],
  ['"seq":3,', '"seq":4,', 'branch 1, item 4: the archive is damaged: it is out of place'],
  ['"role":"user"', '"role":"owner"', 'item 1: the archive is damaged: "role"'],
  ['"headId":"', '"headId":"x', 'cut 1: the archive is damaged: it names a checkpoint'],
  ['"parent":0', '"parent":7', 'branch 2: the archive is damaged'],
  ['"base64":"', '"base64":"AAAA', '"later.png" is missing'],
] as const

test('a damaged or newer archive is refused, with the place', async () => {
  const original = await lived()
  const archive = await original.exported(original.conversationId, 'archive')
  for (const [from, to, message] of DAMAGE) {
    await expect(original.imported(archive.replace(from, to))).rejects.toThrow(message)
  }
})

test('whatever was done to a conversation, its archive restores it', async () => {
  const actions = [
    'send',
    'compact',
    'undoCompaction',
    'regenerate',
    'edit',
    'pin',
    'deleteItem',
    'startSide',
    'promoteSide',
    'deleteConversation',
  ] as const
  const step = fc.record({ action: fc.constantFrom(...actions), which: fc.nat(), at: fc.nat() })
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 20, size: 'max' }), async (steps) => {
      const [original, restored] = [await workbench(options()), await workbench(options())]
      const { service } = original
      const ids = [await original.importOne(chat(28, 60))]
      for (const { action, which, at } of steps) {
        const conversationId = ids[which % ids.length]!
        if (action === 'deleteConversation' && ids.length < 3) continue
        try {
          const { length } = await service.call('open', { conversationId })
          const input = { conversationId, seq: length - 1 - (at % length), text: chat(1, 200)[0]!.content }
          const result = await service.call(
            action,
            Object.fromEntries(
              Object.entries(input).filter(([key]) => key in commands[action].shape),
            ) as never,
          )
          if (action === 'startSide') ids.push((result as { id: string }).id)
          await service.settled(conversationId)
        } catch (error) {
          // Many random steps are rightly refused.
          if (!(error instanceof PleatError) || error.failure.code === 'internal') throw error
        }
      }
      for (const { id } of await original.listed()) {
        const archive = await original.exported(id, 'archive')
        const { messages, sides, context } = await observe(original, id)
        const { folded, pins, cardItemIds } = context
        expect(await observe(restored, await restored.importOne(archive))).toMatchObject({
          messages,
          sides,
          context: { folded, pins, cardItemIds },
        })
        expect((await original.imported(archive)).conversations).toMatchObject([{ id, duplicate: true }])
      }
      await Promise.all([service.close(), restored.service.close()])
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 8) },
  )
})
