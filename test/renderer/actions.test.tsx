// @vitest-environment jsdom
import { act, cleanup, fireEvent, screen, waitFor } from '@testing-library/react'
import { userEvent } from '@testing-library/user-event'
import { CompactButton, Composer, ContextMeter, Inspector, Thread } from 'pleat-chat/react'
import { PleatError } from 'pleat-chat/store'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { Row, ThreadEnd } from '../../renderer/react/thread/row.tsx'
import { mount } from './mount.tsx'
import { compaction, message } from './remote.ts'

afterEach(cleanup)

const button = (name) => screen.getByRole('button', { name })
const press = async (name) => userEvent.click(await screen.findByRole('button', { name }))
const row = (seq, id = 'main') => <Row conversationId={id} seq={seq} index={seq} current={false} />
const inputs = (remote, command) => remote.sent(command).map(({ input }) => input)
const detail = (summaryId, summary) => ({
  summaryId,
  summary,
  sources: [],
  pins: [],
  lossReport: { losses: [], omitted: 0 },
})
const completed = (more) => ({
  type: 'item',
  item: compaction(1, { status: 'completed', cutId: 'c1', ...more }),
})

test('an approval that has just appeared or moved takes no click', async () => {
  const { remote, emit } = await mount(<Composer conversationId="main" />)
  const approvals = ['a', 'b'].map((id) => ({ id, itemId: 'm1', name: 'rm', arguments: id }))
  const allow = () => screen.getAllByRole('button', { name: 'Allow once' }).at(-1)!
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const steady = () => act(() => vi.advanceTimersByTimeAsync(500))

  await emit('main', { type: 'state', state: { approvals } })
  fireEvent.click(allow())
  await steady()
  fireEvent.click(allow())
  await emit('main', { type: 'state', state: { approvals: [approvals[0]] } })
  fireEvent.click(allow())
  await steady()
  fireEvent.click(allow(), { detail: 2 })
  expect(inputs(remote, 'answerApproval')).toEqual([
    { conversationId: 'main', callId: 'b', itemId: 'm1', answer: 'once' },
  ])
})

test('a summary editor saves against the summary that it opened, and keeps the text when that is gone', async () => {
  const { remote, setContext } = await mount(<Inspector conversationId="main" />)
  remote.handlers.getCompaction = ({ cutId }) => detail(cutId, `Summary ${cutId}`)
  remote.handlers.editSummary = () => {
    throw new PleatError('stale')
  }
  await setContext({ cutId: 'c1', summaryId: 'c1' })
  await userEvent.click(screen.getByRole('tab', { name: 'Summary' }))
  await press('Edit summary')
  await userEvent.keyboard('!')
  await setContext({ cutId: 'c2', summaryId: 'c2' })
  await press('Save summary')
  expect(inputs(remote, 'editSummary')).toEqual([
    { conversationId: 'main', cutId: 'c1', summary: 'Summary c1!' },
  ])
  expect(screen.getByRole('alert').textContent).toContain('A newer summary has replaced this one')
  expect(screen.getByRole<HTMLTextAreaElement>('textbox').value).toBe('Summary c1!')
})

test('after Save summary the row shows the new text', async () => {
  const { remote, emit, setContext } = await mount(row(1))
  remote.handlers.getCompaction = ({ cutId }) => detail(cutId, `Summary ${cutId}`)
  remote.handlers.editSummary = () => ({ cutId: 'c2' })
  await setContext({ cutId: 'c1', summaryId: 'c1' })
  await emit('main', completed({}))
  await userEvent.click(screen.getByText('Compacted'))
  await press('Edit summary')
  await press('Save summary')
  await setContext({ cutId: 'c2', summaryId: 'c2' })
  await screen.findByText('Summary c2')
  expect(screen.queryByText(/no longer in force/)).toBeNull()
})

test('Cancel and Close in the Compact dialog end its own job, and never a reply', async () => {
  const { remote, emit } = await mount(<CompactButton conversationId="main" />)
  await emit('main', { type: 'state', state: { activity: 'replying' } })
  await press('Focus and preview')
  remote.heldReplies = []
  await press('Preview')
  screen.getByText('Waiting for the reply to end…')
  const job = { conversationId: 'main', jobId: inputs(remote, 'previewCompaction')[0].jobId }
  expect(inputs(remote, 'cancelCompaction')).toEqual([])
  await press('Cancel')
  await press('Close')
  expect(inputs(remote, 'cancelCompaction')).toEqual([job, job])
  expect(remote.sent('stop')).toEqual([])
})

test('the quick summary repeats the focus and the limit of the compaction that failed', async () => {
  const { remote, emit } = await mount(row(1))
  const request = { focus: 'the budget', upToSeq: 0 }
  await emit('main', {
    type: 'item',
    item: compaction(1, { status: 'failed', failure: new PleatError('server-error').failure, request }),
  })
  await press('Use the quick summary')
  expect(inputs(remote, 'compact')).toEqual([{ conversationId: 'main', quick: true, ...request }])
})

test('P1, P3: a closed compaction row shows its new pins with the later words, and one click removes one', async () => {
  const { remote, emit, setContext } = await mount(row(1))
  const pin = (id, text, more = {}) => ({ id, itemId: 'm0', seq: 0, source: 'automatic', text, ...more })
  const later = [
    { itemId: 'm5', seq: 5, text: 'Emoji are fine.' },
    { itemId: 'm7', seq: 7, text: 'Just Sam.', bearing: 0.3 },
  ]
  await setContext({ pins: [pin('old', 'Be brief.'), pin('new', 'Never use emoji.', { later })] })
  await emit('main', completed({ newPinIds: ['new', 'removed'] }))
  const list = screen.getByRole('list', { name: 'New pins' })
  expect(list.textContent).not.toContain('Be brief.')
  await userEvent.click(screen.getByText(/2 later remarks/))
  await waitFor(() => expect(list.textContent).toMatch(/Never use emoji\..*Message 6: Emoji are fine\./))
  await userEvent.dblClick(button('Remove pin'))
  expect(inputs(remote, 'unpin')).toEqual([{ conversationId: 'main', pinId: 'new' }])
})

test('H5: deleting a message names every other conversation that loses it', async () => {
  const { remote } = await mount(row(0))
  remote.handlers.previewDeletion = () => [
    { id: 'a', title: 'Roof' },
    { id: 'b', title: '' },
  ]
  await press('Delete')
  const dialog = await screen.findByRole('dialog')
  expect(dialog.textContent).toContain('also erased in 2 other conversations:RoofOne with no title yet')
  await userEvent.click(dialog.querySelector('[data-kind=danger]')!)
  expect(inputs(remote, 'deleteItem')).toEqual([
    { conversationId: 'main', seq: 0, itemId: 'm0', alsoIn: ['a', 'b'] },
  ])
})

test.each([
  ['a deleted message', message(1, 'erased', { text: '' })],
  ['a compaction row', compaction(1, { status: 'completed' })],
])('%s leads to the other versions and to side conversations', async (_, item) => {
  const onOpenSide = vi.fn()
  const { remote, emit } = await mount(row(1), { main: 1 }, { onOpenSide })
  await emit('main', { type: 'item', item })
  const sides = [
    { id: 'here', title: 'Here', seq: 1 },
    { id: 'beyond', title: 'Beyond', seq: 9 },
  ]
  await emit('main', { type: 'state', state: { forks: [{ seq: 1, index: 1, count: 2 }], sides } })
  for (const name of ['Previous version', 'Here', 'Beyond']) await press(name)
  expect(inputs(remote, 'switchFork')).toEqual([{ conversationId: 'main', seq: 1, index: 0 }])
  expect(onOpenSide.mock.calls).toEqual([['here'], ['beyond']])
})

test('an empty conversation leads to its side conversation', async () => {
  const onOpenSide = vi.fn()
  const { emit } = await mount(<Thread conversationId="main" />, { main: 0 }, { onOpenSide })
  await emit('main', { type: 'state', state: { sides: [{ id: 's', title: '', seq: -1 }] } })
  await press('Side conversation')
  expect(onOpenSide).toHaveBeenCalledWith('s')
})

test("the thread's end shows the wait for a first word, and leads back from a version with no rows", async () => {
  const { remote, emit } = await mount(<ThreadEnd conversationId="main" length={2} />)
  const waiting = () => screen.queryByRole('img', { name: 'Waiting for the reply' })
  await emit('main', { type: 'state', state: { activity: 'replying' } })
  expect(waiting()).not.toBeNull()
  await emit('main', { type: 'state', state: { activity: 'idle', forks: [{ seq: 2, index: 1, count: 2 }] } })
  expect(waiting()).toBeNull()
  await press('Previous version')
  expect(inputs(remote, 'switchFork')).toEqual([{ conversationId: 'main', seq: 2, index: 0 }])
})

test('a held queue shows beside the failure, and can be sent anyway', async () => {
  const { remote, emit } = await mount(<Composer conversationId="main" />)
  const { failure } = new PleatError('rate-limited')
  await emit('main', {
    type: 'state',
    state: { failure, outboxHeld: true, outbox: [{ id: 'q', text: 'Next', attachments: [] }] },
  })
  screen.getByText(failure.message)
  await press('Send now')
  expect(remote.sent('sendQueued')).toHaveLength(1)
})

test('a denied call is no error', async () => {
  const { container, emit } = await mount(row(1))
  await emit('main', {
    type: 'item',
    item: message(1, 'tool', { toolName: 'rm', isError: true, denied: true }),
  })
  expect(container.querySelector('.pleat-body')!.textContent).toBe('You denied rm, so it did not run.')
})

test('C5: a message says how much of each attachment the model gets', async () => {
  const { emit, setContext } = await mount(row(1))
  const attachments = ['short.txt', 'server.log'].map((name) => ({ id: name, name, kind: 'text', bytes: 1 }))
  await emit('main', { type: 'item', item: message(1, 'user', { attachments }) })
  await setContext({
    cardItemIds: ['m1'],
    shortened: [{ itemId: 'm1', attachment: 1, sent: 52_000, length: 287_000 }],
  })
  expect(screen.getAllByText(/The model gets/).map((line) => line.textContent)).toEqual([
    'The model gets 52,000 of 287,000 characters of server.log.',
  ])
})

test('the exact request is fetched again whenever the request changes', async () => {
  const { remote, setContext } = await mount(<Inspector conversationId="main" />)
  const { parts } = remote.threads.main.state.meter
  const answer = (count) => () => ({
    messages: Array(count).fill({ role: 'user', content: '' }),
    tokens: 1,
    parts,
    toolNames: [],
    recalled: [],
  })
  remote.handlers.inspect = answer(29)
  await screen.findByText('Exact request: 29 messages')
  remote.handlers.inspect = answer(7)
  await setContext({ requestKey: 'after a background summary' })
  expect(await screen.findByText('Exact request: 7 messages')).toBeDefined()
})

test('R8: the meter shows a learned limit, and forgets it on request', async () => {
  const { remote, container, emit } = await mount(<ContextMeter conversationId="main" />)
  expect(screen.queryByRole('button')).toBeNull()
  await emit('main', {
    type: 'state',
    state: { meter: { ...remote.threads.main.state.meter, learned: { window: 5985 } } },
  })
  expect(container.textContent).toContain('Learned from the server: a window of 5,985 tokens.')
  await press('Forget')
  expect(inputs(remote, 'forgetLimits')).toEqual([{ conversationId: 'main' }])
})

test('the inspector lists works with their versions, to open, copy and pin', async () => {
  const user = userEvent.setup()
  const { remote } = await mount(<Inspector conversationId="main" />)
  const versions = [1, 3, 5].map((seq) => ({ itemId: `m${seq}`, seq, from: 0, to: 9, partial: seq === 5 }))
  remote.handlers.listWorks = () => [{ id: 'w', kind: 'plan', title: 'Move', pinned: false, versions }]
  remote.handlers.readWork = ({ seq }) => `**Draft** ${seq}`
  await user.click(screen.getByRole('tab', { name: 'Works' }))
  const rows = await screen.findAllByRole('group')
  expect(rows.map((each) => each.getAttribute('aria-label'))).toEqual([
    'Partial change',
    'Version 2, newest',
    'Version 1',
  ])
  await user.click(screen.getAllByRole('button', { name: 'Copy this version' })[2])
  expect(await navigator.clipboard.readText()).toBe('**Draft** 1')
  await press('Pin Move')
  expect(inputs(remote, 'pinWork')).toEqual([{ conversationId: 'main', workId: 'w', pinned: true }])
  await press('Version 2, newest')
  await waitFor(() => expect(screen.getByRole('dialog').textContent).toContain('Draft 3'))
})
