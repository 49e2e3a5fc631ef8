import { createChatStore, itemAt } from 'pleat-chat/store'
import { onTestFinished } from 'vitest'
import { toFailure } from '../../src/failures/failure.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { ChannelListener } from '../../src/protocol/channel.ts'

export const settle = () => new Promise((resolve) => setImmediate(resolve))

export const message = (seq, role = 'user', more = {}) => ({
  id: `m${seq}`,
  seq,
  role,
  text: `Message ${seq}`,
  tokens: 3,
  ...more,
})

export const compaction = (seq, progress, createdAt = '2026-01-01T00:00:00Z') =>
  message(seq, 'compaction', {
    text: '',
    createdAt,
    compaction: { trigger: 'manual', tokensBefore: 3000, ...progress },
  })

const idle = () => ({
  activity: 'idle',
  maintenance: { status: 'quiet' },
  failure: null,
  notice: null,
  outbox: [],
  approvals: [],
  meter: {
    parts: { system: 100, pins: 0, summary: 0, tail: 900, recall: 0 },
    used: 1000,
    limit: 3072,
    cutAt: 2400,
    window: 4096,
    windowSource: 'server',
    estimated: false,
    model: 'small',
  },
  context: { folded: [], cardItemIds: [], pins: [], recalled: [], canUndo: false },
  forks: [],
  sides: [],
  draft: '',
  attachments: [],
})

/**
 * The far end of a channel, under a test's control. It keeps the true state of its threads, and the test decides
 * which events reach the store, how often and in what order: faults that the real service cannot be made to show.
 */
export function createRemote(lengths: Record<string, number> = { main: 0 }) {
  const threads = Object.fromEntries(
    Object.entries(lengths).map(([id, length]) => [
      id,
      {
        n: 0,
        items: Array.from({ length }, (_, seq) => message(seq)),
        state: idle(),
        conversation: {
          id,
          title: id,
          createdAt: '2026-01-01',
          updatedAt: '2026-01-01',
          archived: false,
          systemPrompt: '',
          autoCompact: true,
          busy: false,
          ...(id === 'side' && { side: { parentId: 'main', inherited: length } }),
        },
      },
    ]),
  )
  let appEvents = 0
  const listeners = new Set<ChannelListener>()
  const remote = {
    threads,
    epoch: 'first',
    commands: [] as { id: string; command: string; input }[],
    /** While it is an array, replies wait in it. */
    heldReplies: undefined as object[] | undefined,
    handlers: {
      hello: () => ({
        cursor: { epoch: remote.epoch, n: appEvents },
        conversations: Object.values(threads).flatMap(({ conversation }) =>
          conversation.side ? [] : conversation,
        ),
        settings: { presets: [], providers: [], keysPersist: false, toolServers: [] },
      }),
      open({ conversationId }) {
        const { n, items, state, conversation } = threads[conversationId]
        const from = Math.max(Math.floor(items.length / PAGE_SIZE) - 1, 0) * PAGE_SIZE
        return {
          cursor: { epoch: remote.epoch, n },
          conversation,
          branchId: 1,
          length: items.length,
          items: items.slice(from),
          state,
        }
      },
      loadPage: ({ conversationId, page }) => ({
        branchId: 1,
        items: threads[conversationId].items.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE),
      }),
    } as Record<string, (input) => unknown>,
    channel: {
      send(text) {
        const frame = JSON.parse(text)
        remote.commands.push(frame)
        let reply
        try {
          reply = structuredClone({ id: frame.id, result: remote.handlers[frame.command]?.(frame.input) })
        } catch (error) {
          reply = { id: frame.id, failure: toFailure(error) }
        }
        if (remote.heldReplies) remote.heldReplies.push(reply)
        else queueMicrotask(() => remote.deliver(reply))
      },
      listen(listener) {
        listeners.add(listener)
        return () => void listeners.delete(listener)
      },
    },
    sent: (command) => remote.commands.filter((frame) => frame.command === command),
    deliver(frame) {
      for (const listener of listeners) listener.onFrame(JSON.stringify(frame))
    },
    /** Changes the true state, and returns the frame without delivering it. */
    happen(stream, event) {
      if (stream === 'app') return { stream, epoch: remote.epoch, n: ++appEvents, event }
      const thread = threads[stream]
      if (event.type === 'item') thread.items[event.item.seq] = structuredClone(event.item)
      if (event.type === 'state') Object.assign(thread.state, event.state)
      if (event.type === 'delta') {
        const item = thread.items.findLast(({ id }) => id === event.itemId)
        item[event.field] = (item[event.field] ?? '').slice(0, event.offset) + event.text
      }
      return { stream, epoch: remote.epoch, n: ++thread.n, event }
    },
    emit: (stream, event) => remote.deliver(remote.happen(stream, event)),
    disconnect: () => listeners.forEach((listener) => listener.onClose?.()),
    reconnect: () => listeners.forEach((listener) => listener.onOpen?.()),
    releaseReplies() {
      const replies = remote.heldReplies ?? []
      remote.heldReplies = undefined
      replies.forEach((reply) => remote.deliver(reply))
    },
  }
  return remote
}

/** A store with every thread of a new remote open. */
export async function openStore(lengths?: Record<string, number>, options = { batchMs: 0 }) {
  const remote = createRemote(lengths)
  const store = createChatStore(remote.channel, options)
  onTestFinished(() => store.dispose())
  for (const id of Object.keys(remote.threads)) store.open(id)
  await settle()
  const thread = (id = 'main') => store.getState().threads[id]!
  const items = (id = 'main') =>
    Array.from({ length: thread(id).length }, (_, seq) => itemAt(thread(id), seq))
  return { remote, store, thread, items }
}
