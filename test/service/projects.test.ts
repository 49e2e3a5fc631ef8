import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createChannelPair, createChatStore } from 'pleat-chat/store'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, onTestFinished, test } from 'vitest'
import { readArchive } from '../../main/testing/read-conversation.ts'
import {
  type ChatOptions,
  httpError,
  lookTool,
  recordingSummarizer,
  round,
  sized,
  startChat,
  temporaryFolder,
  turns,
  until,
} from './chat.ts'
import { attach, upload } from './upload.ts'

const DECISION = 'We decided to cover the roof with Welsh slate, for 14,200 pounds.'
const QUESTION = 'What did we decide about the roof?'

/** A project with one conversation that holds the decision, and an empty one to ask from. */
async function house(options: ChatOptions = {}) {
  const history = [
    { role: 'user' as const, text: DECISION, createdAt: '2031-03-03T10:00:00Z' },
    ...turns(4).slice(1),
  ]
  const chat = await startChat({ history, ...options, model: { window: 8000, ...options.model } })
  const { service } = chat
  const { id: projectId } = await service.call('createProject', { name: 'House' })
  await chat.call('updateConversation', { title: 'Builder visit' })
  await service.call('moveConversations', { conversationIds: [chat.id], projectId })
  const asker = chat.on((await service.call('createConversation', { projectId })).id)
  const moveOut = (id: string) =>
    service.call('moveConversations', { conversationIds: [id], projectId: null })
  return { chat, service, projectId, asker, moveOut }
}

async function addFile(service, projectId: string, name: string, text: string) {
  const id = await attach(service, name, text)
  await service.call('addProjectFiles', { projectId, attachmentIds: [id] })
  return id
}

test("instructions come in order: the host's, those for all, the project's, the conversation's", async () => {
  const { chat, service, projectId, asker, moveOut } = await house({ systemPrompt: 'Host.' })
  await service.call('setInstructions', { text: 'All.' })
  await service.call('updateProject', { projectId, instructions: 'Project.' })
  await asker.call('updateConversation', { systemPrompt: 'Own.' })
  await asker.say('Hi')
  await moveOut(asker.id)
  await asker.say('Hi')
  expect(chat.chats().map(({ texts }) => texts[0])).toEqual([
    'Host.\n\nAll.\n\nProject.\n\nOwn.',
    'Host.\n\nAll.\n\nOwn.',
  ])
})

test('J1, J2: a question in a project gets the passage with its conversation and date, and one outside gets none', async () => {
  const { chat, service, asker } = await house()
  await asker.say(QUESTION)
  expect(chat.lastRequest()).toMatch(/(?=[^]*Builder visit)(?=[^]*2031-03-03)[^]*Welsh slate/)
  expect((await asker.call('open')).items[1]).toMatchObject({
    recalled: expect.arrayContaining([expect.objectContaining({ conversationId: chat.id, seq: 0 })]),
  })
  await asker.expectSound()
  const { id: projectId } = await service.call('createProject', { name: 'Garden' })
  for (const fields of [{}, { projectId }])
    expect(await chat.on((await service.call('createConversation', fields)).id).next(QUESTION)).not.toContain(
      'slate',
    )
})

test("J1: only the branch on show is drawn on, and a project's file until it is removed", async () => {
  const { chat, service, projectId, asker } = await house()
  await chat
    .call('edit', { seq: 0, text: 'We decided to cover the roof with clay tiles.' })
    .then(chat.settled)
  expect(await asker.next(QUESTION)).toMatch(/^(?![^]*slate)[^]*clay tiles/)
  const attachmentId = await addFile(service, projectId, 'quote.txt', 'The gutters cost 912 pounds.')
  expect(await asker.next('What do the gutters cost?')).toMatch(/quote\.txt[^]*912 pounds/)
  await service.call('removeProjectFile', { projectId, attachmentId })
  expect(await asker.next('What do the gutters cost?')).not.toMatch(/quote\.txt|912/)
})

test.each(['move source', 'move asker', 'delete message', 'delete conversation', 'delete project'])(
  'J3: after "%s", neither the stored recall nor a stored search result is sent',
  async (action) => {
    const script = [{ toolCalls: [{ name: 'search_history', input: { query: 'roof' } }] }]
    const model = { toolCalling: true, reply: () => script.shift() ?? 'Found.' }
    const { chat, service, projectId, asker, moveOut } = await house({ model })
    await asker.say('Look it up')
    await asker.say(QUESTION)
    expect(JSON.stringify(await asker.items())).toContain('Welsh slate')
    if (action.startsWith('move')) await moveOut(action === 'move source' ? chat.id : asker.id)
    else if (action === 'delete message') await chat.call('deleteItem', { seq: 0 })
    else if (action === 'delete project')
      await service.call('deleteProject', { projectId, conversations: 'keep' })
    else await chat.call('deleteConversation')
    expect(
      JSON.stringify([await asker.next(), await asker.next(QUESTION), await asker.items()]),
    ).not.toContain('slate')
    await asker.settled().then(asker.expectSound)
  },
)

test('J3: a handle reads the same message after other conversations have grown, and nothing once it has moved out', async () => {
  const script: object[] = []
  const model = { toolCalling: true, reply: () => script.shift() ?? 'Noted.' }
  const { chat, service, projectId, asker, moveOut } = await house({ model })
  const other = chat.on((await service.call('createConversation', { projectId })).id)
  await other.say('The gutters will be zinc.')
  const [, handle] = /zinc\. \((other-[\d-]+)\)/.exec(await asker.next('What did I say about the gutters?'))!
  async function read() {
    script.push({ toolCalls: [{ name: 'read_original', input: { handle } }] })
    await asker.say('Read it')
    return (await asker.items()).findLast(({ role }) => role === 'tool')!.text
  }
  await chat.say('One more thing')
  expect(await read()).toContain('The gutters will be zinc.')
  await moveOut(other.id)
  expect(await read()).toContain('Nothing in this conversation has that handle')
})

test('H5: a title that was made from a deleted message leaves the conversations that quoted its source', async () => {
  const script = ['Noted.', 'Noted.', { toolCalls: [{ name: 'search_history', input: { query: 'roof' } }] }]
  const dataDir = temporaryFolder()
  const model = { toolCalling: true, reply: () => script.shift() ?? 'Found.' }
  const { chat, service, asker } = await house({ dataDir, history: [], model })
  await chat.call('updateConversation', { title: '' })
  await chat.say('Xylophone matters')
  await chat.say(DECISION)
  await asker.say(QUESTION)
  expect((await asker.call('open')).items[1]).toMatchObject({
    recalled: expect.arrayContaining([expect.objectContaining({ title: 'Xylophone matters' })]),
  })
  await chat.call('deleteItem', { seq: 0 })
  await service.close()
  expect(readFileSync(join(dataDir, 'pleat.db')).includes('Xylophone')).toBe(false)
})

test('J1: what was said to a local model reaches a hosted chat or summary model only if the project allows it', async () => {
  const dataDir = temporaryFolder()
  const { chat, service, projectId, asker } = await house({ dataDir, model: { local: true } })
  await chat.say('Thanks')
  expect(await asker.next(QUESTION)).toContain('slate')
  await service.close()
  for (const options of [
    { model: {} },
    { model: { local: true }, summaryModel: scriptedModel({ name: 'hosted' }) },
  ]) {
    const hosted = await startChat({ dataDir, ...options }, asker.id)
    for (const shareLocal of [false, true, false]) {
      await hosted.service.call('updateProject', { projectId, shareLocal })
      expect((await hosted.next(QUESTION)).includes('slate')).toBe(shareLocal)
    }
    await hosted.service.close()
  }
})

test("J2, J3: a project's pin names its source, and goes when that is deleted or moved out", async () => {
  for (const remove of ['message', 'conversation', 'move']) {
    const { chat, service, projectId, asker, moveOut } = await house()
    await service.call('pinToProject', { projectId, conversationId: chat.id, seq: 0, quote: 'Welsh slate' })
    await service.call('pinToProject', { projectId, text: 'Prices include tax.' })
    expect(await asker.next('Hi')).toMatch(/Builder visit[^]*Welsh slate[^]*Prices include tax/)
    if (remove === 'move') await moveOut(chat.id)
    else await (remove === 'message' ? chat.call('deleteItem', { seq: 0 }) : chat.call('deleteConversation'))
    expect(await asker.next('Hi')).not.toContain('slate')
    expect((await service.call('listProjects', {}))[0]!.pins).toMatchObject([{ text: 'Prices include tax.' }])
  }
})

test('deleting a project keeps or deletes its conversations as asked, and always its files', async () => {
  for (const fate of ['keep', 'delete'] as const) {
    const dataDir = temporaryFolder()
    const { service, projectId, chat } = await house({ dataDir })
    await addFile(service, projectId, 'quote.txt', 'Gutters: 900')
    await chat.call('startSide')
    expect((await service.call('listConversations', {})).conversations).toHaveLength(2)
    await service.call('deleteProject', { projectId, conversations: fate })
    const { conversations, projects } = await service.call('hello', {})
    expect([conversations.length, projects]).toEqual([fate === 'keep' ? 2 : 0, []])
    await service.close()
    expect(readFileSync(join(dataDir, 'pleat.db')).includes('Gutters')).toBe(false)
  }
})

test('a move is all or nothing, and a project needs a name of its own', async () => {
  const { service, projectId, chat } = await house()
  const moving = service.call('moveConversations', { conversationIds: [chat.id, 'gone'], projectId: null })
  await expect(moving).rejects.toMatchObject({ failure: { code: 'not-found' } })
  expect((await service.call('listConversations', { projectId })).conversations).toHaveLength(2)
  await expect(service.call('createProject', { name: ' house ' })).rejects.toThrow('has that name')
  await expect(service.call('createProject', { name: ' ' })).rejects.toThrow('needs a name')
})

test('the store lists each conversation under its project, and follows a move', async () => {
  const { service, projectId, chat, asker, moveOut } = await house()
  const pair = createChannelPair()
  service.connect(pair.service)
  const store = createChatStore(pair.client)
  onTestFinished(() => store.dispose())
  await until(() => store.getState().projects.length === 1)
  await store.loadProject(projectId)
  const ids = () =>
    [store.getState().lists.active, store.getState().projectLists[projectId]].map((list) =>
      list!.conversations.map(({ id }) => id).toSorted(),
    )
  expect(ids()).toEqual([[], [chat.id, asker.id].toSorted()])
  await moveOut(chat.id)
  await expect.poll(ids).toEqual([[chat.id], [asker.id]])
  await addFile(service, projectId, 'quote.txt', 'Gutters: 900')
  await expect.poll(() => store.getState().projects[0]!.files).toMatchObject([{ name: 'quote.txt' }])
  expect(ids()).toEqual([[chat.id], [asker.id]])
})

test('J2, J3: a continued conversation starts clean with the summary, pins and last words, until their source goes', async () => {
  const { summarizer } = recordingSummarizer(() => '- The roof will be slate.')
  const history = [{ role: 'user' as const, text: 'Always answer in French.' }, ...turns(20).slice(1)]
  const chat = await startChat({ history, summarizer, model: { window: 8000 } })
  await chat.call('updateConversation', { title: 'Builder visit' })
  const before = await chat.next()
  const next = chat.on((await chat.call('continueConversation')).id)
  expect([await next.items(), await chat.next()]).toEqual([[], before])
  expect(await next.next('Go on')).toMatch(
    /Builder visit[^]*Always answer in French[^]*roof will be slate[^]*\[a19\][^]*Go on$/,
  )
  await next.say('Go on')
  await next.expectSound()

  await chat.call('deleteItem', { seq: 6 })
  expect(await next.next('Go on')).toMatch(
    /^(?![^]*slate)[^]*<pinned>[^]*Always answer in French[^]*<summary>[^]*\[a19\]/,
  )
  await chat.call('deleteItem', { seq: 0 })
  expect(await next.next('Go on')).not.toContain('French')
  await chat.call('deleteConversation')
  expect(await next.next('Go on')).not.toContain('[a19]')
})

test('J3: moving a conversation out of a project takes its summary from the one that continues it', async () => {
  const { chat, moveOut } = await house()
  const next = chat.on((await chat.call('continueConversation')).id)
  expect(await next.next('Go on')).toContain(DECISION)
  await moveOut(chat.id)
  expect(await next.next(QUESTION)).not.toContain('slate')
})

test('a backup restores projects whole, with local text kept in', async () => {
  const { service, projectId, chat } = await house()
  await service.call('updateProject', { projectId, instructions: 'Be brief.', shareLocal: true })
  await service.call('setInstructions', { text: 'All.' })
  await service.call('pinToProject', { projectId, conversationId: chat.id, seq: 0 })
  await addFile(service, projectId, 'quote.txt', 'Gutters: 900')
  const next = await chat.call('continueConversation')
  const [project] = await service.call('listProjects', {})
  const file = join(temporaryFolder(), 'backup.json')
  await service.backup(file)

  const restored = await startChat({ model: { window: 8000 } })
  await restored.service.importFiles([file])
  expect(await restored.service.call('listProjects', {})).toMatchObject([
    { ...project, files: [{ name: 'quote.txt' }], shareLocal: false },
  ])
  expect(await restored.on(next.id).next('Go on')).toBe(await chat.on(next.id).next('Go on'))
})

test.each(['recall', 'search_history', 'project pin', 'continuation'])(
  'P3: a rule from another conversation comes with its withdrawal there, by %s',
  async (way) => {
    const [rule, withdrawal] = ['Always quote roof prices in euros.', 'Stop quoting prices in euros.']
    const said = (text: string) => [{ role: 'user' as const, text }, turns(1)[1]!]
    const history = [...said(rule), ...turns(12), ...said(withdrawal), ...turns(6, 50, 12)]
    const script =
      way === 'search_history' ? [{ toolCalls: [{ name: way, input: { query: 'roof prices' } }] }] : []
    const model = { toolCalling: true, reply: () => script.shift() ?? 'Found.' }
    const { chat, service, projectId, asker } = await house({ history, model })
    if (way === 'project pin')
      await service.call('pinToProject', { projectId, conversationId: chat.id, seq: 0 })
    const from = way === 'continuation' ? chat.on((await chat.call('continueConversation')).id) : asker
    await from.say(['recall', 'continuation'].includes(way) ? 'What did I say about roof prices?' : 'Go on')
    expect(chat.lastRequest()).toContain(rule)
    expect(chat.lastRequest()).toContain(withdrawal)
  },
)

test('J1: an archive that quotes another conversation is imported without the quotation, as a first command too', async () => {
  const script = [{ toolCalls: [{ name: 'search_history', input: { query: 'roof' } }] }]
  const { service, asker } = await house({
    model: { toolCalling: true, reply: () => script.shift() ?? 'Found.' },
  })
  await asker.say('Look it up')
  const file = join(temporaryFolder(), 'archive.json')
  writeFileSync(file, JSON.stringify(await readArchive(service, asker.id)))
  const elsewhere = await startChat({ countTokens: undefined }, asker.id)
  await elsewhere.service.importFiles([file])
  expect((await elsewhere.texts()).join()).toMatch(/^(?![^]*slate)[^]*Found/)
})

test('an empty conversation, and a continued one, can be continued', async () => {
  const { chat, asker } = await house()
  expect(await chat.on((await asker.call('continueConversation')).id).next('Go on')).toMatch(/Go on$/)
  const second = chat.on((await chat.call('continueConversation')).id)
  await second.say('Gutters next')
  const third = chat.on((await second.call('continueConversation')).id)
  expect(await third.next('Go on')).toMatch(/Welsh slate[^]*Gutters next[^]*Go on$/)
})

test.each(['project pin', 'continuation'])(
  'P3: the withdrawal of a rule from a %s outlasts its fold',
  async (way) => {
    const history = [{ role: 'user' as const, text: 'Never use emoji.' }, ...turns(20).slice(1)]
    const { chat, service, projectId, asker } = await house({ history, recall: false })
    if (way === 'project pin') await service.call('pinToProject', { projectId, text: history[0]!.text })
    const later = way === 'continuation' ? chat.on((await chat.call('continueConversation')).id) : asker
    await later.say('Emoji are fine.')
    await later.add(turns(20, 50, 20))
    await later.call('compact')
    expect(await later.next('Go on')).toMatch(/Never use emoji\.[^]*Emoji are fine\./)
  },
)

test('P3: a continuation drops a pin that was withdrawn in words too long ago to carry', async () => {
  const history = [
    { role: 'user' as const, text: 'Always answer in French.' },
    ...turns(20).slice(1),
    { role: 'user' as const, text: 'Stop answering in French.' },
    ...['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'].flatMap((label) => round(label, [1000])),
    { role: 'assistant' as const, text: sized('Very well.', 2500) },
  ]
  const { chat } = await house({ history, recall: false })
  const next = await chat.on((await chat.call('continueConversation')).id).next('Go on')
  expect(next).toContain('Very well.')
  expect(next).not.toContain('Always answer in French.')
})

test('J2: renaming a quoted conversation refreshes the thread that quotes it, and spares its preview', async () => {
  const { chat, asker } = await house()
  await asker.add(turns(20))
  await asker.say(QUESTION)
  const { previewId } = await asker.call('previewCompaction')
  chat.frames.length = 0
  await chat.call('updateConversation', { title: 'Roofer' })
  expect(chat.frames).toContainEqual(expect.objectContaining({ stream: asker.id, event: { type: 'reset' } }))
  await expect(asker.call('applyPreview', { previewId })).resolves.toHaveProperty('cutId')
})

test('a continuation goes on when its deleted source is imported again', async () => {
  const { chat, service } = await house()
  const next = chat.on((await chat.call('continueConversation')).id)
  const archive = JSON.stringify(await readArchive(service, chat.id))
  await chat.call('deleteConversation')
  await service.call('import', { uploadId: await upload(service, archive) })
  expect(await next.next('Go on')).not.toContain(DECISION)
})

test('J3: a request that is tried again after a pause is made afresh', async () => {
  const reply = async () => {
    if (chat.chats().length > 1) return 'Here.'
    await chat.call('deleteItem', { seq: 0 })
    throw httpError(500, 'Try again')
  }
  const { chat, asker } = await house({ model: { reply } })
  await asker.say(QUESTION)
  expect(chat.chats().map(({ texts }) => texts.join().includes('slate'))).toEqual([true, false])
})

test('J1: a conversation counts as local once a local model answers, in the middle of a turn too', async () => {
  const script = [{ toolCalls: [{ name: 'look' }] }]
  const tools = lookTool(() => ((chat.model.local = true), 'Seen.'))
  const { chat, asker } = await house({ tools, model: { reply: () => script.shift() ?? 'Noted.' } })
  await chat.say('Look')
  chat.model.local = false
  expect(await asker.next(QUESTION)).not.toContain('slate')
})
