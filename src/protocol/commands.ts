import * as z from 'zod/mini'
import type { Work } from '../history/passage.ts'
import type { CutMetrics } from '../history/records.ts'
import { LIMITS } from '../limits.ts'
import { backupCommands, type BackupResults } from './backup.ts'
import type { CompactionDetail, CompactionPreview, CompactionResult, Inspection } from './context-views.ts'
import {
  id,
  item,
  line,
  modelRef,
  position,
  reasoningEffort,
  temperature,
  text,
  thread,
  tokens,
} from './fields.ts'
import { projectCommands, type ProjectResults } from './projects.ts'
import { searchCommands, type SearchResults } from './search.ts'
import { settingsCommands, type SettingsResults } from './settings-commands.ts'
import { transferCommands, type TransferResults } from './transfer.ts'
import type { AppSnapshot, Conversation, ConversationPage, ItemView, ThreadSnapshot } from './views.ts'

/** The client makes `jobId`, to cancel this command alone with `cancelCompaction`. */
const job = { ...thread, jobId: z.optional(id) }
/** With `cutId`, a command is refused as `stale` if that cut's summary is no longer in force. */
const cut = { ...thread, cutId: z.optional(id) }
const fold = {
  ...job,
  focus: z.optional(line),
  /** Fold no further than the turn that holds this position. */
  upToSeq: z.optional(position),
  /** Use the quick summary even though a model is set. */
  quick: z.optional(z.boolean()),
}
/** Every command and its input. Both ends of the protocol are derived from this table. */
export const commands = {
  /** Subscribes to the app stream. */
  hello: z.strictObject({}),
  /** With `projectId`, only that project's or, for null, only those outside any. */
  listConversations: z.strictObject({
    projectId: z.optional(z.nullable(id)),
    archived: z.optional(z.boolean()),
    after: z.optional(id),
  }),
  createConversation: z.strictObject({
    title: z.optional(line),
    window: z.optional(tokens),
    projectId: z.optional(id),
  }),
  updateConversation: z.strictObject({
    ...thread,
    title: z.optional(line),
    archived: z.optional(z.boolean()),
    model: z.optional(z.nullable(modelRef)),
    systemPrompt: z.optional(text),
    autoCompact: z.optional(z.boolean()),
    window: z.optional(z.nullable(tokens)),
    temperature: z.optional(z.nullable(temperature)),
    reasoningEffort: z.optional(z.nullable(reasoningEffort)),
  }),
  /** Erases it with its side conversations. It also discards a side conversation. */
  deleteConversation: z.strictObject(thread),
  /** Starts after the message at `seq`, or after the newest settled one. */
  startSide: z.strictObject({ ...item, seq: z.optional(position) }),
  promoteSide: z.strictObject(thread),

  /** Subscribes to the conversation's stream. */
  open: z.strictObject(thread),
  close: z.strictObject(thread),
  /** The items from `page * PAGE_SIZE` on. */
  loadPage: z.strictObject({ ...thread, page: position }),
  /** The whole body of an item, attachments' text included. */
  readItem: z.strictObject(item),
  /** Without `attachmentIds`, the draft keeps its files. */
  saveDraft: z.strictObject({ ...thread, text, attachmentIds: z.optional(z.array(id)) }),
  /** Keeps an open editor's text, or with null drops it. `id` is the message's, at `seq`, or the cut's. */
  saveEdit: z.strictObject({
    ...thread,
    kind: z.enum(['message', 'summary']),
    id,
    seq: z.optional(position),
    text: z.nullable(text),
  }),

  /** Answers once the message is stored, and clears the draft. The reply follows as events. */
  send: z.strictObject({
    ...thread,
    text,
    attachmentIds: z.optional(z.array(id).check(z.maxLength(LIMITS.attachmentsPerMessage))),
  }),
  withdraw: z.strictObject({ ...thread, queuedId: id }),
  /** Lets a held outbox go on without a retry. */
  sendQueued: z.strictObject(thread),
  /** Stops the reply, its tools or a compaction. */
  stop: z.strictObject(thread),
  /** Goes on with a turn that failed or was stopped. `itemId` is the last message that the user saw. */
  retry: z.strictObject({ ...thread, itemId: z.optional(id) }),
  /** Answers the turn that holds `seq` again, on a new branch. */
  regenerate: z.strictObject(item),
  /** Replaces the user message at `seq`, on a new branch. */
  edit: z.strictObject({ ...item, text }),
  /** Shows the branch numbered `index` at the fork at `seq`. */
  switchFork: z.strictObject({ ...item, index: position }),
  showBranch: z.strictObject({ ...thread, branchId: position }),
  /** The other conversations that hold this message, and would lose it too. */
  previewDeletion: z.strictObject(item),
  /** With `alsoIn`, it is refused as `stale` if a conversation that is not listed would lose the message. */
  deleteItem: z.strictObject({ ...item, alsoIn: z.optional(z.array(id)) }),
  /** `itemId` is the approval's, since some servers use a call id again. */
  answerApproval: z.strictObject({
    ...thread,
    callId: id,
    itemId: z.optional(id),
    answer: z.enum(['once', 'always', 'deny']),
  }),

  /** Waits for a running turn, and answers when the compaction has ended. */
  compact: z.strictObject(fold),
  previewCompaction: z.strictObject(fold),
  applyPreview: z.strictObject({ ...thread, previewId: id }),
  /** Cancels a compaction, preview or redo, running or waiting, and never a reply. Without `jobId`, all of them. */
  cancelCompaction: z.strictObject(job),
  undoCompaction: z.strictObject(cut),
  /** Has the model write the summary again from the originals. */
  redoCompaction: z.strictObject({ ...job, ...cut, focus: z.optional(line) }),
  editSummary: z.strictObject({ ...cut, summary: text }),
  /** Without `cutId`, the one in force. */
  getCompaction: z.strictObject({ ...thread, cutId: z.optional(id) }),
  /** Pins a quotation from the message at `seq`, or all of it. */
  pin: z.strictObject({ ...item, quote: z.optional(text) }),
  unpin: z.strictObject({ ...thread, pinId: id }),
  /** The documents, programs, plans, tables and files of the branch on show, with their versions. */
  listWorks: z.strictObject(thread),
  /** The text of one version. */
  readWork: z.strictObject({ ...item, from: position, to: position }),
  /** The pin follows the work's newest version. */
  pinWork: z.strictObject({ ...thread, workId: id, pinned: z.boolean() }),
  /** The request that would be sent now, or with `next` as the newest message. It stores nothing. */
  inspect: z.strictObject({ ...thread, next: z.optional(text) }),
  stats: z.strictObject(thread),
  /** Forgets the limits that were learned of this conversation's chat and summary models (R8). */
  forgetLimits: z.strictObject(thread),

  ...searchCommands,
  ...backupCommands,
  ...projectCommands,
  ...transferCommands,
  ...settingsCommands,
}

interface Results extends SearchResults, BackupResults, ProjectResults, TransferResults, SettingsResults {
  hello: AppSnapshot
  listConversations: ConversationPage
  createConversation: Conversation
  updateConversation: Conversation
  startSide: Conversation
  promoteSide: Conversation
  open: ThreadSnapshot
  loadPage: { branchId: number; items: ItemView[] }
  readItem: string
  previewDeletion: { id: string; title: string }[]
  compact: CompactionResult
  previewCompaction: CompactionPreview
  applyPreview: CompactionResult
  undoCompaction: CompactionResult
  redoCompaction: CompactionResult
  editSummary: CompactionResult
  getCompaction: CompactionDetail
  listWorks: (Work & { pinned: boolean })[]
  readWork: string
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
  [Name in Names]: (
    input: CommandInput<Name>,
    commandId?: string,
  ) => CommandResult<Name> | Promise<CommandResult<Name>>
}
