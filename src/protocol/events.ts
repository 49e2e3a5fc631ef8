import type { Workspace } from './projects.ts'
import type { Settings } from './settings.ts'
import type { ImportProgress } from './transfer.ts'
import type { Conversation, ItemView, ThreadState } from './views.ts'

/** The stream of events that concern no one thread. Every other stream is named by its conversation's id. */
export const APP_STREAM = 'app'

/**
 * A place in a stream. `n` rises by one with each event; `epoch` changes when the service restarts. An event at or
 * before a client's cursor is a replay. One further ahead than the next, or of another epoch, calls for a snapshot.
 */
export interface Cursor {
  epoch: string
  n: number
}

/** What happens in one conversation. */
export type ThreadEvent =
  /** Adds or replaces the item at `item.seq`: a message, a reply that starts or ends, a compaction row. */
  | { type: 'item'; item: ItemView }
  | { type: 'delta'; itemId: string; field: 'text' | 'reasoning'; offset: number; text: string }
  | { type: 'state'; state: Partial<ThreadState> }
  /** A client saved the draft or, with `sent`, cleared it by sending that text. */
  | ({ type: 'draft'; sent?: string } & Pick<ThreadState, 'draft' | 'attachments'>)
  /** The thread now shows another branch, or lost items: take a new snapshot. */
  | { type: 'reset' }

/** What happens to the conversation list, the settings, the projects or an import. */
export type AppEvent =
  | { type: 'conversation'; conversation: Conversation }
  | { type: 'removed'; conversationId: string }
  | { type: 'settings'; settings: Settings }
  | ({ type: 'workspace' } & Workspace)
  | { type: 'import'; progress: ImportProgress }
  /** Many conversations changed at once: take a new snapshot. */
  | { type: 'reset' }

/** An event, with its stream and its place in it. */
export interface EventFrame extends Cursor {
  stream: string
  event: ThreadEvent | AppEvent
}
