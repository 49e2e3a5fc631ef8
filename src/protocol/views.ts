import type { WindowSource } from '../budget/model-profile.ts'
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
import type { Range } from '../history/ranges.ts'
import type { CutMetrics, Passage, Pin, Provenance } from '../history/records.ts'
import type { ChatCompletionsMessage, RequestParts } from '../request/request.ts'
import type { Cursor } from './events.ts'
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
  /** Absent: the default model. */
  model?: ModelRef
  systemPrompt: string
  autoCompact: boolean
  /** A cap on the model's window for this conversation alone. */
  window?: number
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
  | (Omit<AssistantItem, 'reasoning' | 'origin' | 'providerData'> & { reasoning?: string })
  /** With `fullLength`, `text` is only the start and `readItem` has the rest. */
  | (ToolItem & { fullLength?: number })

/** How full the context is. The trigger uses the same count. */
export interface Meter {
  parts: RequestParts
  /** The sum of the parts. It passes `limit` when the next request needs a compaction first. */
  used: number
  /** The window less the room kept for the reply. */
  limit: number
  /** Where automatic compaction cuts, on the same scale as `used`. */
  cutAt: number
  window: number
  windowSource: WindowSource
  /** No reported usage has corrected the count yet. */
  estimated: boolean
  /** The model's display name. Absent when none is connected. */
  model?: string
}

/** What the model sees of the thread. Items that are not folded or carded go word for word. */
export interface ContextState {
  cutId?: string
  folded: Range[]
  cardItemIds: string[]
  /** Every pin on the branch. One whose item is still in the tail waits until that is folded. */
  pins: Pin[]
  /** Recalled for the newest turn. */
  recalled: Passage[]
  summaryAuthor?: Provenance['author']
  canUndo: boolean
  /** Set while a quick summary is in force that the model could redo: about how many calls that takes. */
  redoCalls?: number
}

export interface QueuedMessage {
  id: string
  text: string
  attachments: AttachmentView[]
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
  /** Tool calls that wait for the user. */
  approvals: ToolCall[]
  meter: Meter
  context: ContextState
  forks: Fork[]
  /** Side conversations that started here, with the position of the message that they started from. */
  sides: { id: string; title: string; seq: number }[]
  /** Set by the service only when it hands back a queued message that can never fit. */
  draft: string
  /** Files that will go with the draft. They are handed back as its text is. */
  attachments: AttachmentView[]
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

export interface AppSnapshot extends ConversationPage {
  cursor: Cursor
  settings: Settings
}

/** Something that was folded and is in neither the summary nor the pins. */
export interface Loss {
  kind: 'name' | 'number' | 'path' | 'link' | 'instruction'
  text: string
  /** The sentence around it, word for word: what a click pins. */
  quote: string
  itemId: string
  seq: number
}

export interface LossReport {
  losses: Loss[]
  /** How many more there are than listed. */
  omitted: number
}

export interface CompactionDetail {
  summary: string
  provenance?: Provenance
  /** What this compaction folded. */
  sources: Range[]
  pins: Pin[]
  tokensBefore: number
  tokensAfter: number
  lossReport: LossReport
}

export interface CompactionPreview extends CompactionDetail {
  previewId: string
}

/** The exact next request. */
export interface Inspection {
  messages: ChatCompletionsMessage[]
  tokens: number
  parts: RequestParts
  toolNames: string[]
  recalled: Passage[]
  /** It would not fit, so it was folded in memory by the quick summary. A model's summary will differ. */
  provisional: boolean
}

export interface CompactionResult {
  cutId: string
  metrics: CutMetrics
}

/** A message that matches a search, folded or not. */
export interface SearchHit {
  conversationId: string
  title: string
  /** Pass to `showBranch` first if it is not the branch on show. */
  branchId: number
  seq: number
  role: ItemView['role']
  createdAt?: string
  snippet: string
}

export interface ImportProgress {
  /** From 0 to 1. */
  done: number
  conversations: number
}

/** What an import brought in, and what it left out. */
export interface ImportReport {
  /** `duplicate` marks a conversation that was here already and was left as it is. */
  conversations: { id: string; title: string; items: number; duplicate?: boolean }[]
  /** What was left out: a count for each reason. */
  skipped: Record<string, number>
}
