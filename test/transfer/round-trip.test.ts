import { join } from 'node:path'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { chat, pdf } from './samples.ts'
import { workbench } from './workbench.ts'

const PLAN = `# Roof plan\n\n${Array.from({ length: 14 }, (_, step) => `${step + 1}. Lay row ${step} of the Welsh slate and check the battens.`).join('\n')}`

const options = () => ({
  limits: { window: 8000 },
  model: scriptedModel({
    reply: ({ texts }) => (texts.at(-1)!.endsWith('Write a roof plan.') ? PLAN : 'A reply about parcels.'),
  }),
})

/** A project with a file and a pin, a conversation that was folded several times, its side and its continuation. */
async function lived() {
  const bench = await workbench(options())
  const { service } = bench
  const attach = async (content: unknown, name: string) =>
    (await service.call('attach', { uploadId: await bench.upload(content), name })).id
  const { id: projectId } = await service.call('createProject', { name: 'House' })
  await service.call('addProjectFiles', {
    projectId,
    attachmentIds: [await attach(pdf(['The gutter is zinc.']), 'a.pdf')],
  })
  const { id: conversationId } = await service.call('createConversation', { projectId })
  await service.call('updateConversation', { conversationId, temperature: 0.3, reasoningEffort: 'low' })
  const say = async (text: string, attachmentIds?: string[]) => {
    await service.call('send', { conversationId, text, attachmentIds })
    await service.settled(conversationId)
  }
  await say('Always answer in French and keep it short.')
  await say('Write a roof plan.')
  await say('Read this.', [await attach(JSON.stringify(chat(200), null, 1), 'long.json')])
  await say('You can stop using French.')
  for (const { content } of chat(16, 300)) await say(content)
  await service.call('pinToProject', { projectId, conversationId, seq: 0 })
  const [work] = await service.call('listWorks', { conversationId })
  await service.call('pinWork', { conversationId, workId: work!.id, pinned: true })
  await service.call('compact', { conversationId, focus: 'parcels' })
  const side = await service.call('startSide', { conversationId })
  for (const { content } of chat(3, 300)) await say(content)
  const next = await service.call('continueConversation', { conversationId })
  return { ...bench, projectId, ids: [conversationId, side.id, next.id] }
}

const withoutIds = (json: string) =>
  JSON.parse(json.replaceAll(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, 'id'))

test('a backup restores every stored field, project and continuation, down to the next request', async () => {
  const original = await lived()
  const restored = await workbench(options())
  const path = join(original.folder, 'backup.json')
  await original.service.backup(path)
  expect((await restored.service.importFiles([path])).summary).toEqual([
    expect.stringContaining('Imported 2 conversations'),
    'Restored 1 project.',
  ])

  const observe = async ({ service, exported }: typeof restored) => ({
    projects: withoutIds(JSON.stringify(await service.call('listProjects', {}))),
    archive: withoutIds(await exported(original.ids[0]!, 'archive')),
    threads: await Promise.all(
      original.ids.map(async (conversationId) => ({
        conversation: (await service.call('open', { conversationId })).conversation,
        request: (await service.call('inspect', { conversationId, next: 'What is the gutter made of?' }))
          .messages,
      })),
    ),
  })
  const before = await observe(original)
  expect(JSON.stringify(before.archive)).toMatch(/"author":"model"/)
  for (const field of ['later', 'work', 'works', 'kept', 'today'])
    expect(JSON.stringify(before.archive)).toContain(`"${field}":`)
  expect(JSON.stringify(before.threads[2]!.request)).toMatch(/a\.pdf[^]*Welsh slate[^]*<summary>/)
  expect(await observe(restored)).toEqual(before)

  expect((await restored.service.importFiles([path])).summary).toEqual(['Already here: 2 conversations.'])
  await restored.service.call('deleteProject', { projectId: original.projectId, conversations: 'keep' })
  await restored.service.importFiles([path])
  expect(await restored.listed()).toMatchObject([
    { projectId: original.projectId },
    { projectId: original.projectId },
  ])
})

test('J1: an archive joins no project but the one that it is imported into, with its side conversations', async () => {
  const original = await lived()
  const [conversationId, sideId] = original.ids as [string, string]
  const { service, file } = await workbench(options())
  const archive = file(await original.exported(conversationId, 'archive'))
  const projectOf = async (id: string) =>
    (await service.call('open', { conversationId: id })).conversation.projectId
  await service.importFiles([archive])
  expect(await projectOf(conversationId)).toBeUndefined()
  const { id: projectId } = await service.call('createProject', { name: 'Other' })
  await service.importFiles([archive], { projectId })
  expect([await projectOf(conversationId), await projectOf(sideId)]).toEqual([projectId, projectId])
})
