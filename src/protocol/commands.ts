import * as z from 'zod/mini'
import type { CutMetrics } from '../history/records.ts'
import { LIMITS } from '../limits.ts'
import { id, item, line, modelRef, position, text, thread, tokens } from './fields.ts'
import { settingsCommands, type SettingsResults } from './settings-commands.ts'
import { transferCommands, type TransferResults } from './transfer.ts'
import type {
  AppSnapshot,
  Conversation,
  ConversationPage,
  ItemView,
  SearchHit,
  ThreadSnapshot,
} from './views.ts'
import type { CompactionDetail, CompactionPreview, CompactionResult, Inspection } from './context-views.ts'

const fold = {
  ...thread,
  focus: z.optional(line),
  /** Fold no further than the turn that holds this position. */
  upToSeq: z.optional(position),
  /** Use the quick summary even though a model is set. */
  quick: z.optional(z.boolean()),
}
/** Every command and its input. Both ends of the protocol are derived from this table. */
export const commands = {
  /** Subscribes to the app stream. */
  hello: z.object({}),
  listConversations: z.object({ archived: z.optional(z.boolean()), after: z.optional(id) }),
  createConversation: z.object({ title: z.optional(line), window: z.optional(tokens) }),
  updateConversation: z.object({
    ...thread,
    title: z.optional(line),
    archived: z.optional(z.boolean()),
    model: z.optional(z.nullable(modelRef)),
    systemPrompt: z.optional(text),
    autoCompact: z.optional(z.boolean()),
    window: z.optional(z.nullable(tokens)),
  }),
  /** Erases it with its side conversations. It also discards a side conversation. */
  deleteConversation: z.object(thread),
  /** Starts after the message at `seq`, or after the newest settled one. */
  startSide: z.object({ ...thread, seq: z.optional(position) }),
  promoteSide: z.object(thread),
  search: z.object({ query: line }),

  /** Subscribes to the conversation's stream. */
  open: z.object(thread),
  close: z.object(thread),
  /** The items from `page * PAGE_SIZE` on. */
  loadPage: z.object({ ...thread, page: position }),
  /** The whole body of an item, attachments' text included. */
  readItem: z.object(item),
  /** Without `attachmentIds`, the draft keeps its files. */
  saveDraft: z.object({ ...thread, text, attachmentIds: z.optional(z.array(id)) }),

  /** Answers once the message is stored, and clears the draft. The reply follows as events. */
  send: z.object({
    ...thread,
    text,
    attachmentIds: z.optional(z.array(id).check(z.maxLength(LIMITS.attachmentsPerMessage))),
  }),
  withdraw: z.object({ ...thread, queuedId: id }),
  /** Stops the reply, its tools or a compaction. */
  stop: z.object(thread),
  /** Goes on with a turn that failed or was stopped. */
  retry: z.object(thread),
  /** Answers the turn that holds `seq` again, on a new branch. */
  regenerate: z.object(item),
  /** Replaces the user message at `seq`, on a new branch. */
  edit: z.object({ ...item, text }),
  /** Shows the branch numbered `index` at the fork at `seq`. */
  switchFork: z.object({ ...item, index: position }),
  showBranch: z.object({ ...thread, branchId: position }),
  deleteItem: z.object(item),
  answerApproval: z.object({ ...thread, callId: id, answer: z.enum(['once', 'always', 'deny']) }),

  /** Waits for a running turn, and answers when the compaction has ended. */
  compact: z.object(fold),
  previewCompaction: z.object(fold),
  applyPreview: z.object({ ...thread, previewId: id }),
  undoCompaction: z.object(thread),
  /** Has the model write the summary again from the originals. */
  redoCompaction: z.object({ ...thread, focus: z.optional(line) }),
  editSummary: z.object({ ...thread, summary: text }),
  /** Without `cutId`, the one in force. */
  getCompaction: z.object({ ...thread, cutId: z.optional(id) }),
  /** Pins a quotation from the message at `seq`, or all of it. */
  pin: z.object({ ...item, quote: z.optional(text) }),
  unpin: z.object({ ...thread, pinId: id }),
  /** The request that would be sent now, or with `next` as the newest message. It stores nothing. */
  inspect: z.object({ ...thread, next: z.optional(text) }),
  stats: z.object(thread),

  ...transferCommands,
  ...settingsCommands,
}

interface Results extends TransferResults, SettingsResults {
  hello: AppSnapshot
  listConversations: ConversationPage
  createConversation: Conversation
  updateConversation: Conversation
  startSide: Conversation
  promoteSide: Conversation
  search: SearchHit[]
  open: ThreadSnapshot
  loadPage: { branchId: number; items: ItemView[] }
  readItem: string
  compact: CompactionResult
  previewCompaction: CompactionPreview
  applyPreview: CompactionResult
  undoCompaction: CompactionResult
  redoCompaction: CompactionResult
  editSummary: CompactionResult
  getCompaction: CompactionDetail
  inspect: Inspection
  stats: CutMetrics[]
}

/** The name of any command. */
export type CommandName = keyof typeof commands
/** What a command takes. */
export type CommandInput<Name extends CommandName> = z.infer<(typeof commands)[Name]>
/** What a command answers with. */
export type CommandResult<Name extends CommandName> = Name extends keyof Results ? Results[Name] : void

/** The service's side of some commands. */
export type Handlers<Names extends CommandName = CommandName> = {
  [Name in Names]: (input: CommandInput<Name>) => CommandResult<Name> | Promise<CommandResult<Name>>
}
