import type { Failure } from '../../src/failures/failure.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { Project } from '../../src/protocol/projects.ts'
import type { Settings } from '../../src/protocol/settings.ts'
import type { ImportProgress } from '../../src/protocol/transfer.ts'
import type {
  Conversation,
  ConversationPage,
  ItemView,
  QueuedMessage,
  ThreadState,
} from '../../src/protocol/views.ts'
import type { Call } from './client.ts'

/** An assistant message as the page sees it. */
export type ReplyView = Extract<ItemView, { role: 'assistant' }>

/** One open conversation, main or side. */
export interface OpenThread extends ThreadState {
  conversation: Conversation
  branchId: number
  /** How many items the branch has, loaded or not. */
  length: number
  /** The loaded items, by page. Read them with `itemAt`. */
  pages: Record<number, ItemView[]>
  /** The reply that is arriving, held apart so that a delta touches no page (E5). */
  streaming?: ReplyView
  /** Messages that the service has not acknowledged yet. */
  unacknowledged: QueuedMessage[]
}

/** All that the store holds: a projection of the service's events, plus what the user is typing. */
export interface ChatState {
  connection: 'connecting' | 'open' | 'closed'
  /** Absent until the service has answered. */
  settings?: Settings
  /** By name. */
  projects: Project[]
  /** For all conversations. */
  instructions: string
  /** The pages loaded so far, most recently used first. `active` is outside any project. `archived` is absent until it is asked for. */
  lists: { active?: ConversationPage; archived?: ConversationPage }
  /** The same for each project that was asked for with `loadProject`. */
  projectLists: Record<string, ConversationPage>
  /** The conversations that are open, by id. */
  threads: Record<string, OpenThread>
  /** Why a conversation that was asked for is not in `threads`. Under `app`, why nothing loaded. */
  unavailable: Record<string, Failure>
  /** Set while this store imports a file. */
  importing?: ImportProgress & { phase: 'uploading' | 'reading' }
}

/** What the parts of the store share. */
export interface StoreCore {
  call: Call
  /** For each draft that is newer here than in the service, a token for its latest change. */
  unsavedDrafts: Map<string, symbol>
  /** Changes to editors that the service does not have yet, by conversation and editor. */
  unsavedEdits: Map<string, CommandInput<'saveEdit'>>
  get(): ChatState
  set(state: Partial<ChatState>): void
  update(recipe: (state: ChatState) => void): void
  /** Does nothing if the conversation is not open. */
  updateThread(conversationId: string, recipe: (thread: OpenThread) => void): void
}

export function pageOf(seq: number): number {
  return Math.floor(seq / PAGE_SIZE)
}

/** The item at a position, with its text so far if it is streaming. Undefined until its page is loaded. */
export function itemAt(thread: OpenThread, seq: number): ItemView | undefined {
  return thread.streaming?.seq === seq ? thread.streaming : thread.pages[pageOf(seq)]?.[seq % PAGE_SIZE]
}
