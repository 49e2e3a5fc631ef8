import type { Failure } from '../failures/failure.ts'
import type {
  AssistantItem,
  CompactionItem,
  ErasedItem,
  SystemItem,
  ToolCall,
  ToolItem,
  UserItem,
} from '../history/item.ts'
import type { ContextState, Meter } from './context-views.ts'
import type { Cursor } from './events.ts'
import type { ReasoningEffort } from './fields.ts'
import type { Workspace } from './projects.ts'
import type { ModelRef, Settings } from './settings.ts'

/** A conversation's own settings and place in the list. */
export interface Conversation {
  id: string
  title: string
  createdAt: string
  updatedAt: string
  archived: boolean
  /** Set on a side conversation: its parent, and how many of its first items are the parent's. */
  side?: { parentId: string; inherited: number }
  projectId?: string
  /** The conversation whose summary, pins and works this one started from. */
  continuedFrom?: string
  /** A local model has answered in it, so its project keeps it from hosted models unless `shareLocal` is set. */
  heldLocally?: boolean
  /** Absent: the default model. */
  model?: ModelRef
  systemPrompt: string
  autoCompact: boolean
  /** A cap on the model's window for this conversation alone. */
  window?: number
  /** Absent: the model's default. */
  temperature?: number
  reasoningEffort?: ReasoningEffort
  /** A reply or a compaction is running. */
  busy: boolean
}

export interface AttachmentView {
  id: string
  kind: 'text' | 'image'
  name: string
  mediaType: string
  bytes: number
}

/** An item as a page needs it: without file contents, signatures, or the bulk of a long tool result. */
export type ItemView =
  | SystemItem
  | CompactionItem
  | ErasedItem
  | (Omit<UserItem, 'attachments'> & { attachments?: AttachmentView[] })
  | (Omit<AssistantItem, 'reasoning' | 'origin' | 'providerData' | 'parts'> & { reasoning?: string })
  /** With `fullLength`, `text` is only the start and `readItem` has the rest. */
  | (ToolItem & { fullLength?: number })

export interface QueuedMessage {
  id: string
  text: string
  attachments: AttachmentView[]
}

/** What the user has typed into the editor of a message or a summary. `id` is the item's or the cut's. */
export interface UnsentEdit {
  kind: 'message' | 'summary'
  id: string
  text: string
}

/** A place where the conversation has several branches. The one shown is number `index`, from 0. */
export interface Fork {
  seq: number
  index: number
  count: number
}

/** All that is known of a thread besides its items. */
export interface ThreadState {
  activity: 'idle' | 'replying' | 'running-tools' | 'compacting'
  /** Background work shows only once it is slow or has failed. */
  maintenance: { status: 'quiet' } | { status: 'slow' } | { status: 'failed'; failure: Failure }
  /** Why the last turn got no reply at all. A reply that broke off carries its own failure. */
  failure: Failure | null
  /** Something that the user should know, such as a server that truncates silently. */
  notice: string | null
  outbox: QueuedMessage[]
  /** The last turn failed, so the outbox waits for `retry`, `sendQueued` or a new message. */
  outboxHeld?: boolean
  /** Tool calls that wait for the user, each with the reply that made it. */
  approvals: (ToolCall & { itemId: string })[]
  meter: Meter
  context: ContextState
  forks: Fork[]
  /** Side conversations that started here, with the row that they follow. -1: before the first. */
  sides: { id: string; title: string; seq: number }[]
  /** Set by the service only when it hands back a queued message that can never fit. */
  draft: string
  /** Files that will go with the draft. They are handed back as its text is. */
  attachments: AttachmentView[]
  /** Only a snapshot has these. */
  edits?: UnsentEdit[]
}

/** A thread as it is at `cursor`. Events after that keep it current. */
export interface ThreadSnapshot {
  cursor: Cursor
  conversation: Conversation
  branchId: number
  length: number
  /** From a page boundary to the end, at least one page's worth where there is that much. */
  items: ItemView[]
  state: ThreadState
}

/** Full conversations, most recently used first. */
export interface ConversationPage {
  conversations: Conversation[]
  /** Pass as `after` for the next page. */
  next?: string
}

/** Its conversations are those outside any project. */
export interface AppSnapshot extends ConversationPage, Partial<Workspace> {
  cursor: Cursor
  settings: Settings
}
