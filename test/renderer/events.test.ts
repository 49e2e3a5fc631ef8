import * as fc from 'fast-check'
import { itemAt } from 'pleat-chat/store'
import { expect, test, vi } from 'vitest'
import { compaction, message, openStore, settle } from './remote.ts'

const RUNS = { seed: 7, numRuns: 150 }
const delta = (seq, offset, text, field = 'text') => ({
  type: 'delta',
  itemId: `m${seq}`,
  field,
  offset,
  text,
})
const streaming = (seq) => ({
  type: 'item',
  item: message(seq, 'assistant', { text: '', status: 'streaming' }),
})
const stage = (index) => ({ status: 'running', stage: { index, maxStages: 8, final: false } })

const episodes = fc.array(
  fc.oneof(
    fc.record({ pieces: fc.array(fc.constantFrom('a', 'a', 'ha ', '好'), { maxLength: 6 }) }),
    fc.record({ stages: fc.nat(3), ending: fc.constantFrom('completed', 'failed', 'cancelled') }),
  ),
  { minLength: 1, maxLength: 5 },
)

/** The events of some replies and compactions, from position `seq` on. */
function* eventsOf(list, seq) {
  for (const episode of list) {
    if (episode.pieces) {
      let text = ''
      yield { type: 'item', item: message(seq++) }
      yield streaming(seq)
      for (const piece of episode.pieces) {
        yield delta(seq, text.length, piece)
        text += piece
      }
      yield { type: 'item', item: message(seq++, 'assistant', { text }) }
    } else {
      for (let index = 0; index <= episode.stages; index++)
        yield { type: 'item', item: compaction(seq, stage(index)) }
      yield { type: 'item', item: compaction(seq++, { status: episode.ending }) }
    }
    yield { type: 'state', state: { notice: `after ${seq}` } }
  }
}

test.each(['main', 'side'])(
  'E3: replayed, late and dropped events leave %s as one clean delivery would',
  async (id) => {
    const faults = fc.array(
      fc.constantFrom('once', 'once', 'twice', 'late', 'drop', 'replay', 'slow', 'pause', 'reconnect'),
      { minLength: 5, maxLength: 40 },
    )
    await fc.assert(
      fc.asyncProperty(episodes, faults, async (list, fates) => {
        const { remote, items, thread } = await openStore({ main: 2, side: 2 })
        const past: unknown[] = []
        const late: unknown[] = []
        for (const event of eventsOf(list, 2)) {
          const frame = remote.happen(id, event)
          const fate = fates[past.length % fates.length]
          past.push(frame)
          if (fate === 'slow') remote.heldReplies ??= []
          if (fate === 'reconnect') remote.reconnect()
          if (fate === 'late') late.push(frame)
          else if (fate !== 'drop') remote.deliver(frame)
          if (fate === 'twice') remote.deliver(frame)
          if (fate === 'replay') past.forEach((old) => remote.deliver(old))
          if (fate === 'pause') {
            remote.releaseReplies()
            await settle()
          }
        }
        // A dropped event can only be noticed by one that follows it.
        remote.emit(id, { type: 'state', state: {} })
        late.toReversed().forEach((frame) => remote.deliver(frame))
        remote.releaseReplies()
        await settle()

        expect(items(id)).toEqual(remote.threads[id].items)
        expect(thread(id)).toMatchObject(remote.threads[id].state)
        expect(thread(id).streaming).toBeUndefined()
        expect(items(id === 'main' ? 'side' : 'main')).toHaveLength(2)
      }),
      RUNS,
    )
  },
)

test('E3: clean and replayed events need no snapshot', async () => {
  const { remote, items } = await openStore()
  const frames = [...eventsOf([{ pieces: ['a', 'a', 'a'] }, { stages: 2, ending: 'completed' }], 0)].map(
    (event) => remote.happen('main', event),
  )
  for (const frame of [...frames, ...frames]) remote.deliver(frame)
  expect(items()).toEqual(remote.threads.main.items)
  expect(remote.sent('open')).toHaveLength(1)
})

test('E3: deltas are placed by offset, so repeated words stay and overlaps do not', async () => {
  const { remote, items } = await openStore()
  const events = [
    streaming(0),
    delta(0, 0, 'ha '),
    delta(0, 3, 'ha '),
    delta(0, 3, 'ha ha'),
    delta(0, 0, 'hm', 'reasoning'),
  ]
  for (const event of events) remote.emit('main', event)
  expect(items()[0]).toMatchObject({ text: 'ha ha ha', reasoning: 'hm' })
})

test('E3: events that overtake a snapshot are applied after it', async () => {
  const { remote, items } = await openStore()
  remote.emit('main', streaming(0))
  remote.heldReplies = []
  remote.emit('main', { type: 'reset' })
  remote.emit('main', delta(0, 0, 'newer than the snapshot'))
  remote.releaseReplies()
  await settle()
  expect(items()[0].text).toBe('newer than the snapshot')
  expect(remote.sent('open')).toHaveLength(2)
})

test('E3: an event from a restarted service brings a snapshot, although its number is low', async () => {
  const { remote, items } = await openStore()
  for (const event of [streaming(0), delta(0, 0, 'a'), delta(0, 1, 'b')]) remote.emit('main', event)
  remote.epoch = 'second'
  remote.threads.main.n = 0
  remote.emit('main', { type: 'item', item: message(0, 'assistant', { text: 'ab', status: 'failed' }) })
  await settle()
  expect(items()[0].status).toBe('failed')
})

test.each(['main', 'side'])(
  'E1, E2: in %s a compaction is one row that only moves forward, whatever it is told',
  async (id) => {
    const updates = fc.array(
      fc.oneof(
        fc.nat(8).map(stage),
        fc.constantFrom('completed', 'failed', 'cancelled').map((status) => ({ status })),
      ),
      { minLength: 1 },
    )
    await fc.assert(
      fc.asyncProperty(updates, async (list) => {
        const { remote, items } = await openStore({ main: 1, side: 1 })
        remote.emit(id, { type: 'item', item: compaction(1, stage(0), 'first') })
        remote.emit(id, { type: 'item', item: message(2) })
        for (const progress of list)
          remote.emit(id, { type: 'item', item: { ...compaction(1, progress, 'later'), seq: 3 } })

        const expected =
          list.find(({ status }) => status !== 'running') ??
          stage(Math.max(...list.map((each) => each.stage.index)))
        expect(items(id)).toEqual([message(0), compaction(1, expected, 'first'), message(2)])
      }),
      RUNS,
    )
  },
)

test('E4: a command whose reply was lost is sent again under the same id, and an answered one is not', async () => {
  const { remote, store } = await openStore()
  await store.send('main', 'answered')
  remote.heldReplies = []
  const sending = Promise.all([store.send('main', 'lost'), store.call('compact', { conversationId: 'main' })])
  remote.heldReplies = undefined
  remote.disconnect()
  expect(store.getState().connection).toBe('closed')
  remote.reconnect()
  await sending
  await settle()

  const [answered, lost, again, ...more] = remote.sent('send')
  expect(again).toEqual(lost)
  expect(lost.id).not.toBe(answered.id)
  expect(more).toEqual([])
  expect(remote.sent('compact')[1]).toEqual(remote.sent('compact')[0])
  expect(store.getState().connection).toBe('open')
})

test.each([100, 100_000])(
  'E5: at %i items a delta touches no page, and few items are held',
  async (length) => {
    const { remote, thread } = await openStore({ main: length })
    remote.emit('main', streaming(length))
    const { pages } = thread()
    remote.emit('main', delta(length, 0, 'text'))
    expect(itemAt(thread(), length)?.text).toBe('text')
    expect(thread().pages).toBe(pages)
    expect(Object.values(pages).flat().length).toBeLessThanOrEqual(256)
  },
)

test('E5: deltas are batched on a timer, and never overtaken by the event that follows them', async () => {
  const { remote, store, items } = await openStore({ main: 0 }, { batchMs: 40 })
  vi.useFakeTimers()
  try {
    remote.emit('main', streaming(0))
    const heard = vi.fn()
    store.subscribe(heard)
    for (let offset = 0; offset < 50; offset++) remote.emit('main', delta(0, offset, 'x'))
    vi.advanceTimersByTime(40)
    expect(heard).toHaveBeenCalledTimes(1)
    expect(items()[0].text).toHaveLength(50)

    remote.emit('main', delta(0, 50, 'x'))
    remote.emit('main', { type: 'item', item: message(0, 'assistant', { text: 'whole' }) })
    vi.advanceTimersByTime(40)
    expect(items()).toEqual([message(0, 'assistant', { text: 'whole' })])
  } finally {
    vi.useRealTimers()
  }
})

test('fault 26: replaying a compaction, or leaving and returning, adds no row', async () => {
  const { remote, store, items } = await openStore({ main: 3 })
  const frames = [...eventsOf([{ stages: 2, ending: 'completed' }], 3)].map((event) =>
    remote.happen('main', event),
  )
  for (const frame of [...frames, ...frames]) remote.deliver(frame)
  remote.reconnect()
  store.open('main')()
  await settle()
  expect(items().map(({ role }) => role)).toEqual(['user', 'user', 'user', 'compaction'])
})
