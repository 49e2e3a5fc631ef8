import { join } from 'node:path'
import { StatementSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import type { MessageDraft } from '../../src/history/item.ts'
import type { Version } from '../../src/history/passage.ts'
import { withFile } from '../memory/items.ts'
import { startChat, temporaryFolder } from '../service/chat.ts'
import { EXAMPLES, limiter, proposal } from './examples.ts'
import { exchanges, folded, otherTalk, recallIn } from './folded.ts'

const [drafts] = EXAMPLES as [(typeof EXAMPLES)[number]]

describe.each(EXAMPLES)('$name', ({ messages, newest, stale, about, notAbout = [] }) => {
  test('W1, W2: a message about it gets the newest version whole, and one on its subject does not', async () => {
    const chat = await folded(messages)
    for (const message of about) {
      const recalled = recallIn(await chat.next(message))
      expect(recalled, message).toContain(newest)
      expect(
        stale.filter((words) => recalled.includes(words)),
        message,
      ).toEqual([])
    }
    for (const message of notAbout) expect(await chat.next(message), message).not.toContain('[Newest version')
  })
})

test('W1: a work is found under a word that the conversation never used, but not for any order', async () => {
  const chat = await folded(drafts.messages)
  const long = `Please revise the proposal: ${'the board wants fewer acronyms, clearer costs and a named owner for every task, '.repeat(4)}`
  for (const message of ['Tighten the bid', 'Is the thing you wrote any good?', long])
    expect(recallIn(await chat.next(message)), message).toContain(proposal(3))
  for (const message of ['Explain the offside rule', 'Write a poem about the moon', 'Fix my bike chain'])
    expect(recallIn(await chat.next(message)), message).toBe('')
})

test('W1: later changes come after the newest version, in order', async () => {
  const section =
    '## 5. Permits\n\nThe water board has waived its fee, so the cooperative only files the form and keeps the receipt in the blue folder.'
  const chat = await folded([
    ...drafts.messages,
    'Rewrite the permits section.',
    section,
    'And drop section 9.',
    'Dropped.',
  ])
  expect(recallIn(await chat.next('Translate the final version into German'))).toMatch(
    /\[Newest version, whole\][^]*R3-11[^]*\[A later change\]\n## 5\. Permits[^]*drop section 9/,
  )
})

test('W2: an older version comes only when it is asked for, marked, and with the newest', async () => {
  const chat = await folded(drafts.messages)
  for (const [message, draft] of [
    ['Show me the first draft of the proposal', 1],
    ['Compare the proposal with the previous version', 2],
    ['Go back to draft 2', 2],
  ] as const) {
    const recalled = recallIn(await chat.next(message))
    expect(recalled, message).toMatch(new RegExp(`\\[Superseded by a later version\\]\n[^[]*R${draft}-11`))
    expect(recalled).toContain(proposal(3))
    expect(recalled).not.toContain(`R${3 - draft}-`)
  }
})

test('W2: "older" after the noun asks for no older version', async () => {
  const chat = await folded(drafts.messages)
  expect(recallIn(await chat.next('Make the proposal mention older pumps'))).not.toContain('R2-')
})

test('W2: no question brings a piece of an old version unmarked', async () => {
  const chat = await folded(drafts.messages)
  const word = fc.constantFrom(
    'R1-4',
    'R2-7',
    '1450',
    'permits',
    'treasurer',
    'month',
    'pumps',
    'euros',
    'the proposal',
  )
  let marked = 0
  await fc.assert(
    fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 4 }), async (words) => {
      const { recalled } = await chat.call('inspect', { next: `What did we say about ${words.join(' ')}?` })
      const old = recalled.filter(({ seq }) => seq === 1 || seq === 3)
      expect(old.filter(({ note }) => note !== 'superseded')).toEqual([])
      marked += recalled.length
    }),
    { seed: 3, numRuns: 25 },
  )
  expect(marked).toBeGreaterThan(25)
})

test('W2: a recalled request does not bring the old version that answered it', async () => {
  const note = (day: string) =>
    `Hi Dara,\n\nInvoice 2291 was due on ${day} and we have not seen the payment yet. Could you look into it today?\n\nBest wishes,\nSam`
  const chat = await folded([
    'Can you write Dara an email about invoice 2291?',
    note('Monday'),
    'It was Friday.',
    note('Friday'),
  ])
  const recalled = recallIn(await chat.next('What did we write to Dara about invoice 2291?'))
  expect(recalled).toContain(note('Friday'))
  expect(recalled).not.toContain('Monday')
})

test('a work stays for the follow-ups, until the talk moves on or a reply holds a newer version', async () => {
  const replies = ['Abschnitt eins.', 'Abschnitt zwei.', 'Kürzer.', 'Lima.', 'Yes.', proposal(4), 'Fine.']
  const chat = await folded(drafts.messages, { model: { reply: () => replies.shift()! } })
  const brings = async (message: string) => {
    await chat.say(message)
    return recallIn(chat.lastRequest()).includes(proposal(3))
  }
  const messages = [
    'Translate the first part of the proposal into German',
    'now the second part',
    'shorter',
    'What is the capital of Peru?',
    'shorter',
    'Raise the sums in the proposal',
    'Proofread the proposal',
  ]
  const brought: boolean[] = []
  for (const message of messages) brought.push(await brings(message))
  expect(brought).toEqual([true, true, true, false, false, true, false])
  await chat.expectSound()
})

test('a version that cannot fit says so, and where the rest is', async () => {
  const long = `${proposal(3)}\n\n${'The appendix lists every valve in the building. '.repeat(300)}`
  const chat = await folded(['Write a proposal for irrigating the greenhouse.', long], {
    model: { window: 3000 },
  })
  await chat.say('Translate the proposal')
  const [, offset] = /goes on in item-1 at offset (\d+) of/.exec(chat.lastRequest()) ?? []
  expect(chat.lastRequest()).toContain(
    `[Only the start of the newest version fits]\n${long.slice(0, Number(offset))}…`,
  )
  expect(Number(offset)).toBeGreaterThan(proposal(3).length)
  expect(chat.refusals()).toEqual([])
})

test('W1: a file comes back as it was last written, with the edits that succeeded since', async () => {
  const call = (id: string, name: string, input: object, text: string, isError?: boolean): MessageDraft[] => [
    {
      role: 'assistant',
      text: '',
      toolCalls: [{ id, name, arguments: JSON.stringify({ path: 'src/bucket.py', ...input }) }],
    },
    { role: 'tool', callId: id, toolName: name, text, isError },
  ]
  const chat = await folded([
    { role: 'user', text: 'Fix the limiter.' },
    ...call('a', 'read_file', {}, limiter('        as_found()')),
    ...call('b', 'write_file', { content: limiter('        as_written("x")') }, 'Written.'),
    ...call('c', 'edit_file', { old: 'missing', new: 'never_applied' }, 'No match.', true),
    ...call('d', 'edit_file', { old: 'return True', new: 'return self.level' }, 'Edited.'),
    { role: 'assistant', text: 'Done.' },
  ])
  const recalled = recallIn(await chat.next('Add docstrings to bucket.py'))
  expect(recalled).toContain(limiter('        as_written("x")'))
  expect(recalled).toMatch(/\[A later change\][^]*return self\.level/)
  expect(recalled).not.toMatch(/as_found|never_applied/)
  expect(await chat.next()).toContain('src/bucket.py (changed')
})

test('W1: of two attachments with one name, the later comes back', async () => {
  const chat = await folded([
    withFile('Have a look.', proposal(1)),
    { role: 'assistant', text: 'Read.' },
    withFile('I changed it.', proposal(2)),
    { role: 'assistant', text: 'Read.' },
  ])
  const recalled = recallIn(await chat.next('Translate notes.txt'))
  expect(recalled).toContain(proposal(2))
  expect(recalled).not.toContain('R1-')
})

test('a version leaves out the chat around it', async () => {
  const reply = `Here it is.\n\n${proposal(1)}\n\nTell me what to change.`
  const chat = await startChat({ history: exchanges(['Write a proposal for the greenhouse.', reply]) })
  const [{ from, to }] = (await chat.call('listWorks'))[0]!.versions as [Version]
  expect(reply.slice(from, to)).toBe(proposal(1))
})

test('W4: works follow deletion and branches', async () => {
  const chat = await folded(drafts.messages)
  const versions = async () =>
    (await chat.call('listWorks')).map((work) => work.versions.map(({ seq }) => seq))
  expect(await versions()).toEqual([[1, 3, 5]])
  await chat.call('deleteItem', { seq: 5 })
  await chat.rest()
  expect(await versions()).toEqual([[1, 3]])
  expect(recallIn(await chat.next('Translate the proposal'))).toContain(proposal(2))
  await chat.call('edit', { seq: 2, text: 'That will do.' })
  await chat.settled()
  expect(await versions()).toEqual([[1]])
})

test('a pin on a work follows its newest version through later folds, and recall does not repeat it', async () => {
  const chat = await startChat({ model: { window: 16_000 }, history: exchanges(drafts.messages.slice(0, 2)) })
  const [work] = await chat.call('listWorks')
  await chat.call('pinWork', { workId: work!.id, pinned: true })
  for (const draft of [2, 3]) {
    await chat.add([...exchanges(['Raise the sums in the proposal.', proposal(draft)]), ...otherTalk(6)])
    await chat.call('compact', { upToSeq: (await chat.items()).length - 3 })
    const request = await chat.next('Translate the proposal')
    expect(request.split(proposal(draft))).toHaveLength(2)
    expect(request).toMatch(new RegExp(`<pinned>[^]*R${draft}-11[^]*</pinned>`))
    expect(request).not.toContain(`R${draft - 1}-`)
  }
  expect(await chat.call('listWorks')).toMatchObject([{ pinned: true }])
  await chat.call('pinWork', { workId: work!.id, pinned: false })
  expect(await chat.next('Hello')).not.toContain('R3-')
})

test('W4: a checkpoint that was stored without its list of works gets it from the items', async () => {
  const chat = await folded(drafts.messages)
  const works = await chat.call('listWorks')
  expect(works).toHaveLength(1)
  // A backup holds no such lists.
  const restored = await startChat({ model: { window: 16_000 } }, chat.id)
  await restored.service.importFiles([
    (await chat.service.backup(join(temporaryFolder(), 'backup.json'))).path,
  ])
  expect(await restored.call('listWorks')).toEqual(works)
  expect(await restored.next('Translate the final version into German')).toContain(proposal(3))
})

test('bringing a work back reads no more of a long history than of a short one', async () => {
  const itemsRead = async (turns: number) => {
    const options = { dataDir: temporaryFolder(), model: { window: 200_000 } }
    const written = await folded([...drafts.messages, ...otherTalk(turns)], options)
    await written.service.close()
    const chat = await startChat(options, written.id)
    const queries = vi.spyOn(StatementSync.prototype, 'all')
    expect(await chat.next('Translate the final version into German')).toContain(proposal(3))
    const count = queries.mock.results.flatMap(({ value }) => value).filter((row) => row.data).length
    queries.mockRestore()
    return count
  }
  const few = await itemsRead(100)
  expect(few).toBeGreaterThan(0)
  expect(await itemsRead(1200)).toBeLessThanOrEqual(few)
})
