import { type Channel, type ChatStore, createChatStore, type ItemView } from '../../renderer/store/index.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { CommandFrame } from '../../src/protocol/frames.ts'
import type { AppSnapshot, ThreadSnapshot } from '../../src/protocol/views.ts'
import type { PlainMessage } from '../harness/corpus.ts'
import type { OpenStreamStore } from './stream-store.ts'

export const CONVERSATION_ID = 'bench'

/** The service's end of a channel, played from memory, as the peers' transports are. */
export function replyingChannel(history: PlainMessage[]): {
  channel: Channel
  begin(): void
  /** Writes a delta's frame, and returns a function that delivers it. */
  prepare(delta: string): () => void
} {
  const items = history.map(({ role, content }, seq): ItemView => ({
    id: `m${seq}`,
    seq,
    role,
    text: content,
    tokens: 100,
  }))
  const cursor = { epoch: 'bench', n: 0 }
  let deliver = (_frame: string): void => {}
  let offset = 0
  const frameOf = (event: ThreadEvent): string =>
    JSON.stringify({ stream: CONVERSATION_ID, epoch: cursor.epoch, n: ++cursor.n, event })
  const emit = (event: ThreadEvent): void => deliver(frameOf(event))

  function answer({ command, input }: CommandFrame): unknown {
    const settings = { presets: [], providers: [], keysPersist: false, toolServers: [], hostModel: 'fake' }
    if (command === 'hello') return { cursor, conversations: [], settings } satisfies AppSnapshot
    if (command === 'open') return snapshotOf(items, cursor)
    const from = (input as { page: number }).page * PAGE_SIZE
    return command === 'loadPage' ? { branchId: 1, items: items.slice(from, from + PAGE_SIZE) } : undefined
  }

  return {
    channel: {
      send(text) {
        const frame = JSON.parse(text) as CommandFrame
        queueMicrotask(() => deliver(JSON.stringify({ id: frame.id, result: answer(frame) })))
      },
      listen(listener) {
        deliver = (frame) => listener.onFrame(frame)
        return () => {}
      },
    },
    begin() {
      const row = { seq: items.length, tokens: 0 }
      emit({ type: 'item', item: { ...row, id: 'question', role: 'user', text: 'Go on.' } })
      emit({ type: 'state', state: { activity: 'replying' } })
      emit({
        type: 'item',
        item: { ...row, seq: row.seq + 1, id: 'reply', role: 'assistant', text: '', status: 'streaming' },
      })
    },
    prepare(text) {
      const frame = frameOf({ type: 'delta', itemId: 'reply', field: 'text', offset, text })
      offset += text.length
      return () => deliver(frame)
    },
  }
}

function snapshotOf(items: ItemView[], cursor: ThreadSnapshot['cursor']): ThreadSnapshot {
  const dates = { createdAt: '2026-03-15T09:30:00.000Z', updatedAt: '2026-03-15T09:30:00.000Z' }
  const parts = { system: 0, pins: 0, summary: 0, tail: 0, recall: 0 }
  return {
    cursor,
    conversation: {
      id: CONVERSATION_ID,
      title: 'Bench',
      ...dates,
      archived: false,
      systemPrompt: '',
      autoCompact: true,
      busy: false,
    },
    branchId: 1,
    length: items.length,
    items: items.slice(Math.max(0, Math.floor(items.length / PAGE_SIZE) - 1) * PAGE_SIZE),
    state: {
      activity: 'idle',
      maintenance: { status: 'quiet' },
      failure: null,
      notice: null,
      outbox: [],
      approvals: [],
      meter: {
        parts,
        used: 0,
        limit: 56_000,
        cutAt: 45_000,
        window: 64_000,
        windowSource: 'user',
        estimated: false,
      },
      context: {
        folded: [],
        cardItemIds: [],
        pins: [],
        recalled: [],
        canUndo: false,
        requestKey: '',
        shortened: [],
      },
      forks: [],
      sides: [],
      draft: '',
      attachments: [],
    },
  }
}

function storeWith(create: (channel: Channel) => ChatStore): OpenStreamStore {
  return async (history) => {
    const replying = replyingChannel(history)
    const store = create(replying.channel)
    // Every page is held, so that the store has the whole history, as the peers do.
    for (let seq = 0; seq < history.length; seq += PAGE_SIZE) store.hold(CONVERSATION_ID, seq)
    await new Promise((resume) => setTimeout(resume))
    let seen = ''
    store.subscribe((state) => (seen = state.threads[CONVERSATION_ID]?.streaming?.text ?? ''))
    replying.begin()
    return {
      prepare(deltas) {
        const frames = deltas.map((delta) => replying.prepare(delta))
        return async () => frames.forEach((deliver) => deliver())
      },
      seen: () => seen,
    }
  }
}

export const batched = storeWith((channel) => createChatStore(channel))
export const unbatched = storeWith((channel) => createChatStore(channel, { batchMs: 0 }))
