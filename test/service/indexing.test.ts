import { cpSync } from 'node:fs'
import { expect, test } from 'vitest'
import { query, startChat, temporaryFolder, turns } from './chat.ts'

const hitsOf = async ({ service }, words: string) => (await service.call('search', { query: words })).length

test('a message is found as soon as it is sent', async () => {
  const chat = await startChat()
  await chat.say('The quokka is asleep.')
  expect(await hitsOf(chat, 'quokka asleep')).toBeGreaterThan(0)
})

test('H3: a message that a crash left unindexed is found after the restart', async () => {
  const [dataDir, crashed] = [temporaryFolder(), temporaryFolder()]
  const chat = await startChat({
    dataDir,
    history: [{ role: 'user', text: `${'And so on. '.repeat(10_000)}quokka` }],
  })
  cpSync(dataDir, crashed, { recursive: true })
  expect(query(crashed, 'SELECT count(*) FROM unindexed')).toBe(1)
  expect(await hitsOf(await startChat({ dataDir: crashed }, chat.id), 'quokka')).toBe(1)
})

test('R6: a process that only reads recalls what was folded a moment ago', async () => {
  const dataDir = temporaryFolder()
  const fact = { role: 'user' as const, text: 'Is it raining on the quokka?' }
  const chat = await startChat({ dataDir, history: [fact, ...turns(20)] })
  await chat.call('compact')
  const reader = await startChat({ dataDir, readOnly: true }, chat.id)
  expect(await reader.next('And the quokka?')).toMatch(/<recalled>[^]*raining on the quokka/)
})

test('R6: a preview recalls from what it folds provisionally', async () => {
  const fact = { role: 'user' as const, text: 'Is it raining on the quokka?' }
  const chat = await startChat({ history: [fact, ...turns(40)] })
  expect(await chat.next('And the quokka?')).toMatch(/<recalled>[^]*raining on the quokka/)
})
