import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { ThreadSnapshot, ThreadState } from '../../src/protocol/views.ts'
import { batchDeltas } from './delta-batch.ts'
import { type AdoptDraft, mergeDrafts, mergeFiles } from './drafts.ts'
import { withEdit } from './edits.ts'
import { type Follower, followStream } from './follow-stream.ts'
import type { ReplyView, StoreCore } from './state.ts'
import { ThreadPages } from './thread-pages.ts'

export interface ThreadFollower extends Follower<ThreadEvent> {
  pages: ThreadPages
}

/** What is being typed here is newer than what was saved, except for queued messages that were handed back unseen. */
function keptDraft(before: ThreadState, now: ThreadState): Pick<ThreadState, 'draft' | 'attachments'> {
  const gone = before.outbox.filter(({ id }) => !now.outbox.some((queued) => queued.id === id))
  const handedBack = gone.filter(({ text }) => now.draft.includes(text) && !before.draft.includes(text))
  const goneFiles = new Set(gone.flatMap(({ attachments }) => attachments.map(({ id }) => id)))
  return {
    draft: handedBack.reduce((draft, { text }) => mergeDrafts(text, draft), before.draft),
    attachments: mergeFiles(
      now.attachments.filter(({ id }) => goneFiles.has(id)),
      before.attachments,
    ),
  }
}

/** Keeps `threads[conversationId]` equal to what the service holds. */
export function followThread(
  core: StoreCore,
  conversationId: string,
  batchMs: number,
  adoptDraft: AdoptDraft,
): ThreadFollower {
  const pages = new ThreadPages(core, conversationId)
  const deltas = batchDeltas(core, conversationId, batchMs)

  function replace({ conversation, branchId, length, items, state }: ThreadSnapshot): void {
    deltas.flush()
    const before = core.get().threads[conversationId]
    const streaming = items.findLast(
      (item): item is ReplyView => item.role === 'assistant' && item.status === 'streaming',
    )
    const unsavedEdits = [...core.unsavedEdits.values()].filter(
      (edit) => edit.conversationId === conversationId,
    )
    core.update((root) => {
      delete root.unavailable[conversationId]
      root.threads[conversationId] = {
        ...state,
        conversation,
        branchId,
        length,
        pages: pages.reset(items),
        ...(streaming && { streaming }),
        ...(before && core.unsavedDrafts.has(conversationId) && keptDraft(before, state)),
        edits: unsavedEdits.reduce(withEdit, state.edits),
        unacknowledged: before?.unacknowledged ?? [],
      }
    })
    pages.loadHeld()
  }

  function apply(event: ThreadEvent): 'resync' | void {
    if (event.type === 'delta') {
      if (deltas.add(event) === 'placed') return
      const settled =
        pages.has(event.itemId) && core.get().threads[conversationId]?.streaming?.id !== event.itemId
      return settled ? undefined : 'resync'
    }
    deltas.flush()
    if (event.type === 'reset') return 'resync'
    if (event.type === 'item') return pages.place(event.item)
    if (event.type === 'draft') return adoptDraft(conversationId, event)
    core.updateThread(conversationId, (thread) => {
      const { draft, attachments, ...rest } = event.state
      Object.assign(thread, rest)
      if (draft) thread.draft = mergeDrafts(draft, thread.draft)
      if (attachments) thread.attachments = mergeFiles(attachments, thread.attachments)
    })
  }

  const follower = followStream({
    fetch: async () => pages.complete(await core.call('open', { conversationId })),
    replace,
    apply,
    fail: (failure) =>
      core.update((root) => {
        delete root.threads[conversationId]
        root.unavailable[conversationId] = failure
      }),
  })

  return {
    ...follower,
    pages,
    stop() {
      follower.stop()
      deltas.flush()
      pages.reset([])
    },
  }
}
