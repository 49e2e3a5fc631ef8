// @vitest-environment jsdom
import { act, cleanup, fireEvent, screen } from '@testing-library/react'
import { userEvent } from '@testing-library/user-event'
import { CompactButton, CompactionRow, Composer, ContextMeter, useItem, useThread } from 'pleat-chat/react'
import { PleatError } from 'pleat-chat/store'
import { Profiler } from 'react'
import { afterEach, expect, test, vi } from 'vitest'
import { mount } from './mount.tsx'
import { compaction, message, settle } from './remote.ts'

afterEach(cleanup)

function Item({ id, seq }) {
  const item = useItem(id, seq)
  return item?.role === 'compaction' ? <CompactionRow conversationId={id} item={item} /> : <p>{item?.text}</p>
}

function Items({ id }) {
  const length = useThread(id, (thread) => thread.length) ?? 0
  return Array.from({ length }, (_, seq) => <Item key={seq} id={id} seq={seq} />)
}

const box = () => screen.getByRole<HTMLTextAreaElement>('textbox', { name: 'Message' })

test('under StrictMode the hooks open a conversation once, and close it on unmount', async () => {
  const { remote, container } = await mount(<Items id="main" />)
  expect(container.textContent).toBe('Message 0Message 1')
  cleanup()
  await settle()
  expect(remote.commands.map(({ command }) => command)).toEqual(['hello', 'open', 'close'])
})

test('two stores on a page share nothing', async () => {
  const one = await mount(<Items id="main" />, { main: 1 })
  const two = await mount(<Items id="main" />, { main: 0 })
  await two.emit('main', { type: 'item', item: message(0, 'user', { text: 'Only here' }) })
  expect([one.container.textContent, two.container.textContent]).toEqual(['Message 0', 'Only here'])
})

test('E5: a delta re-renders one row, and not the composer or the meter', async () => {
  const rendered = vi.fn()
  const parts = [
    <Item key={0} id="main" seq={0} />,
    <Item key={1} id="main" seq={2} />,
    <Composer key={2} conversationId="main" />,
    <ContextMeter key={3} conversationId="main" />,
  ]
  const { emit } = await mount(
    parts.map((part, index) => (
      <Profiler key={index} id={`${index}`} onRender={rendered}>
        {part}
      </Profiler>
    )),
  )
  await emit('main', { type: 'item', item: message(2, 'assistant', { text: '', status: 'streaming' }) })
  rendered.mockClear()
  await emit('main', { type: 'delta', itemId: 'm2', field: 'text', offset: 0, text: 'Hello' })
  expect(rendered.mock.calls.map(([id]) => id)).toEqual(['1'])
})

test('E1, E2: replayed and reordered lifecycle events in a side conversation show one finished row', async () => {
  const { remote, container } = await mount(<Items id="side" />, { main: 0, side: 0 })
  const [start, second, end] = [
    { status: 'running' },
    { status: 'running', stage: { index: 2, maxStages: 8, final: false } },
    { status: 'completed', tokensAfter: 900, foldedItems: 12, author: 'quick' },
  ].map((progress) => remote.happen('side', { type: 'item', item: compaction(0, progress) }))

  await act(async () => [start, second, start].forEach((frame) => remote.deliver(frame)))
  expect(container.textContent).toContain('Stage 2 of at most 8')
  await userEvent.click(screen.getByRole('button', { name: 'Cancel' }))
  expect(remote.sent('cancelCompaction')[0].input).toEqual({ conversationId: 'side' })

  await act(async () => [end, second, start, end].forEach((frame) => remote.deliver(frame)))
  expect(container.textContent).toBe('Compacted 3,000 → 900 tokens · 12 messages folded · Quick summary')
})

test('a manual compaction whose model failed says so once, and offers the quick summary', async () => {
  const { remote } = await mount(
    <>
      <Items id="main" />
      <CompactButton conversationId="main" />
    </>,
  )
  const error = new PleatError('server-error')
  remote.handlers.compact = ({ quick }) => {
    if (quick) return
    remote.emit('main', { type: 'item', item: compaction(2, { status: 'failed', failure: error.failure }) })
    throw error
  }
  await userEvent.click(screen.getByRole('button', { name: 'Compact' }))
  expect(screen.getAllByText(error.message)).toHaveLength(1)
  await userEvent.click(screen.getByRole('button', { name: 'Use the quick summary' }))
  expect(remote.sent('compact')[1].input.quick).toBe(true)
})

test('the meter names every part and where the window came from', async () => {
  await mount(<ContextMeter conversationId="main" />)
  const meter = screen.getByRole('meter')
  expect(meter.getAttribute('aria-valuetext')).toBe(
    '1,000 / 3,072 tokens. System 100, Pins 0, Summary 0, Word for word 900, Recall 0, Free 2,072.',
  )
  expect(meter.title).toContain('4,096 tokens (reported by the server)')
})

test('Enter sends, but not with Shift or from an input method', async () => {
  const { remote } = await mount(<Composer conversationId="main" />)
  await userEvent.type(box(), 'one{Shift>}{Enter}{/Shift}にほん')
  fireEvent.keyDown(box(), { key: 'Enter', isComposing: true })
  fireEvent.keyDown(box(), { key: 'Enter', keyCode: 229 })
  expect(remote.sent('send')).toEqual([])
  await userEvent.keyboard('{Enter}{Enter}')
  expect(remote.sent('send').map(({ input }) => input.text)).toEqual(['one\nにほん'])
  expect(box().value).toBe('')
})

test('slash commands run, and other text with a slash is a message', async () => {
  const onOpenSide = vi.fn()
  const { remote } = await mount(<Composer conversationId="main" />, { main: 2 }, { onOpenSide })
  remote.handlers.startSide = () => ({ id: 'aside' })
  await userEvent.type(box(), '/co{Tab}the dates{Enter}/side why?{Enter}/compacted/path{Enter}')
  expect(remote.sent('compact')[0].input.focus).toBe('the dates')
  expect(remote.sent('send').map(({ input }) => [input.conversationId, input.text])).toEqual([
    ['aside', 'why?'],
    ['main', '/compacted/path'],
  ])
  expect(onOpenSide).toHaveBeenCalledWith('aside')
})

test('a side question that is refused returns to the box, and leaves no side conversation', async () => {
  const { remote } = await mount(<Composer conversationId="main" />, { main: 2 }, { onOpenSide() {} })
  remote.handlers.startSide = () => ({ id: 'aside' })
  remote.handlers.send = () => {
    throw new PleatError('no-model')
  }
  await userEvent.type(box(), '/side why?{Enter}')
  await screen.findByRole('alert')
  expect(box().value).toBe('/side why?')
  expect(remote.sent('deleteConversation')[0].input).toEqual({ conversationId: 'aside' })
})

test('a withdrawn message returns to the box, and suspended pins are announced', async () => {
  const { emit, store } = await mount(<Composer conversationId="main" />)
  const context = { ...store.getState().threads.main!.context, pins: [{ id: 'p', suspended: true }] }
  await emit('main', {
    type: 'state',
    state: { context, outbox: [{ id: 'q', text: 'Later', attachments: [] }] },
  })
  expect(screen.getByText(/1 pin suspended/)).toBeDefined()
  await userEvent.click(screen.getByRole('button', { name: 'Withdraw' }))
  expect(box().value).toBe('Later')
})

test('while disconnected, Enter keeps the draft', async () => {
  const { remote } = await mount(<Composer conversationId="main" />)
  await act(async () => remote.disconnect())
  await userEvent.type(box(), 'Keep me{Enter}')
  expect(box().value).toBe('Keep me')
  expect(remote.sent('send')).toEqual([])
})
