import { PleatError, toFailure } from '../../src/failures/failure.ts'
import type { Thread } from '../service/thread.ts'
import { attachmentView } from '../service/views.ts'
import type { QueuedItem } from '../storage/outbox.ts'

const TITLE_LENGTH = 60

/** Puts a user message on the branch, in one transaction with `alongside`. */
export function deliver(thread: Thread, message: QueuedItem, alongside: () => void): void {
  const { store } = thread.service
  const title = thread.conversation.title ? undefined : titleFrom(message)
  const changes = { updatedAt: new Date().toISOString(), lastSentId: message.id, archived: false }
  store.items.saveEndings()
  const item = store.transaction(() => {
    alongside()
    const placed = thread.history.append(message)
    thread.update({ ...changes, ...(title && { title, titleItemId: message.id }) })
    return placed
  })
  thread.show(item)
}

/** Moves a message from the outbox to the branch, unless it was withdrawn. Says whether it needs a reply. */
export function deliverQueued(thread: Thread, id: string): boolean {
  const { store } = thread.service
  const message = store.outbox.of(thread.id).find((queued) => queued.id === id)
  if (!message || thread.lane.closed) return false
  try {
    thread.compactor.checkFits(message)
    deliver(thread, message, () => store.outbox.remove(thread.id, id))
    thread.announce()
    return true
  } catch (error) {
    // The model changed while it waited, and now it can never fit. After a storage fault it just stays queued.
    if (error instanceof PleatError && !error.failure.code.startsWith('storage')) handBack(thread, message)
    thread.status.set({ failure: toFailure(error) })
    return false
  } finally {
    thread.status.publishOutbox()
  }
}

function handBack(thread: Thread, message: QueuedItem): void {
  const { store } = thread.service
  const draft = [message.text, store.conversations.draft(thread.id)].filter(Boolean).join('\n\n')
  const files = [...(message.attachments ?? []), ...store.attachments.ofDraft(thread.id)]
  store.transaction(() => {
    store.outbox.remove(thread.id, message.id)
    store.conversations.saveDraft(thread.id, draft)
    store.attachments.saveDraft(
      thread.id,
      files.map(({ id }) => id),
    )
  })
  thread.emit({ type: 'state', state: { draft, attachments: files.map(attachmentView) } })
}

/** The opening words, ending at a sentence or a word where one is near. */
function titleFrom({ text, attachments }: QueuedItem): string {
  const line = (text.trim() || attachments?.[0]?.name || '')
    .slice(0, 4 * TITLE_LENGTH)
    .replace(/^[#>*\s-]+/, '')
    .split('\n')[0]!
  const words = line.replace(/\s+/g, ' ').trim()
  if (words.length <= TITLE_LENGTH) return words
  const start = words.slice(0, TITLE_LENGTH)
  const sentence = /^.{20,}?(?:[.?!](?= )|[。？！])/.exec(start)?.[0]
  return sentence ?? `${start.replace(/(?<=.{30}) \S*$|[\uD800-\uDBFF]$/, '')}…`
}
