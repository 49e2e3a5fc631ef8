import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { ReplyView, StoreCore } from './state.ts'

type Delta = Extract<ThreadEvent, { type: 'delta' }>

interface DeltaBatch {
  /** `unplaced` when the delta is not for the streaming reply, or would leave a hole in it. */
  add(delta: Delta): 'placed' | 'unplaced'
  flush(): void
}

/** Gathers deltas by offset, and shows them on a timer: animation frames stop in a hidden window. */
export function batchDeltas(core: StoreCore, conversationId: string, batchMs: number): DeltaBatch {
  let ahead: ReplyView | undefined
  let timer: ReturnType<typeof setTimeout> | undefined

  function flush(): void {
    clearTimeout(timer)
    const streaming = ahead
    timer = ahead = undefined
    const { threads } = core.get()
    const thread = threads[conversationId]
    // Plain copies: on this hot path they cost a fraction of an immer draft.
    if (streaming && thread) core.set({ threads: { ...threads, [conversationId]: { ...thread, streaming } } })
  }

  function add({ itemId, field, offset, text }: Delta): 'placed' | 'unplaced' {
    const reply = ahead ?? core.get().threads[conversationId]?.streaming
    const held = reply?.[field] ?? ''
    if (reply?.id !== itemId || offset > held.length) return 'unplaced'
    ahead ??= { ...reply }
    ahead[field] = held + text.slice(held.length - offset)
    if (batchMs === 0) flush()
    else timer ??= setTimeout(flush, batchMs)
    return 'placed'
  }

  return { add, flush }
}
