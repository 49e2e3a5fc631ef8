import type { ToolSet } from 'ai'
import * as z from 'zod/mini'
import { describeContext, describeCut } from '../compaction/describe.ts'
import { callbackOption, resolvePolicy } from '../context/options.ts'
import { PleatError } from '../failures/failure.ts'
import type { Pin } from '../history/pin.ts'
import { endOf } from '../history/ranges.ts'
import type { Cut } from '../history/records.ts'
import { HISTORY_TOOLS } from '../memory/recall/history-tools.ts'
import { type FormatName, FORMATS } from '../messages/formats.ts'
import { quoted } from '../messages/malformed.ts'
import type { CompactionDetail, CompactionResult, Meter } from '../protocol/context-views.ts'
import { historyToolSet } from './history-tool-set.ts'
import { type ConversationSetup, copyOf, HostConversation } from './host-conversation.ts'
import { HostRequest, type PreparedRequest, type PrepareOptions } from './host-request.ts'
import { type ConversationOptions, conversationOptions, type HostOptions, hostOptions } from './options.ts'
import type { Identity } from './read-message.ts'
import type { RequestExtras } from './request-extras.ts'
import { checkState, type CompactorState } from './state.ts'

/** How a host's messages are read, and for which model. */
export interface MessageOptions<Format extends FormatName = FormatName> extends HostOptions {
  format: Format
  /** The chat model's name. The meter shows it, and what is learned of its limits is kept under it. */
  model?: string
  /** A message's id and date, if you keep them apart. Default: its `id`, and its `createdAt` or `metadata.createdAt`. */
  identify?: (message: never, index: number) => Identity
}

/** The options of `createCompactor`. */
export type CompactorOptions<Format extends FormatName = FormatName> = MessageOptions<Format> &
  ConversationOptions

/** What the model sees of the messages that were last given. */
export interface CompactorStatus {
  meter: Meter
  /** The last message that the summary stands in for: where to draw a marker. */
  lastFolded?: { index: number; id?: string }
  pins: Pin[]
  canUndo: boolean
}

/** A tool's definition, for each shape of messages. */
interface HistoryTools {
  'chat-completions': {
    type: 'function'
    function: { name: string; description: string; parameters: Record<string, unknown> }
  }[]
  anthropic: { name: string; description: string; input_schema: { type: 'object' } }[]
  'ai-sdk': ToolSet
  'ai-sdk-ui': ToolSet
}

/** Compacts one conversation whose messages, storage and model calls are yours. Give it the whole history each time. */
export interface HeadlessCompactor<Format extends FormatName = FormatName> {
  /** A request that fits, or a `PleatError`. It waits for a summary only if the request would not fit otherwise. */
  prepare<Message extends object>(
    messages: readonly Message[],
    options?: PrepareOptions,
  ): Promise<PreparedRequest<Message>>
  /** Takes up the messages without making a request: after a reply or an edit, or before anything below. */
  update(messages: readonly object[], extras?: RequestExtras): Promise<void>
  status(): CompactorStatus
  /** Compacts now. `quick` uses no model. */
  compact(options?: { focus?: string; quick?: boolean; signal?: AbortSignal }): Promise<CompactionResult>
  undo(): Promise<CompactionResult>
  editSummary(summary: string): Promise<CompactionResult>
  /** The summary in force, and the details that it left out. Nothing, before the first compaction. */
  describe(): Promise<CompactionDetail | undefined>
  /** Keeps a message, or a quotation from it, word for word. `message` is its id or its index. */
  pin(message: string | number, quote?: string): Promise<void>
  unpin(pinId: string): Promise<void>
  /** Offer these beside your own tools, and the model can search and read what was folded or set aside. */
  readonly historyTools: HistoryTools[Format]
  /** Answers a call of one of `historyTools`. The AI SDK does so by itself. */
  runHistoryTool(name: string, input: unknown): string
  state(): CompactorState | undefined
  /** Resolves once background work has ended and `onState` has its result. */
  settled(): Promise<void>
}

const formatNames = Object.keys(FORMATS) as FormatName[]

export const messageOptions = {
  ...hostOptions,
  format: z.enum(formatNames, `must be one of ${formatNames.map(quoted).join(', ')}`),
  model: z.optional(z.string('must be a name')),
  identify: callbackOption,
}

/** Makes the compactor of one conversation. Keep it, or make one for each request from the saved state. */
export async function createCompactor<Format extends FormatName>(
  options: CompactorOptions<Format>,
): Promise<HeadlessCompactor<Format>> {
  const policy = resolvePolicy(options, { ...messageOptions, ...conversationOptions })
  const { state, onState, onEvent } = options
  checkState(state)
  return compactorOf(await HostConversation.open({ ...setupOf(options), policy, state, onState, onEvent }))
}

export function setupOf(options: MessageOptions): Omit<ConversationSetup, 'policy'> {
  const { format, model = '', window, maxOutput, identify } = options
  const chat = { key: `host:${model}`, name: model, window, maxOutput }
  return { options, format: FORMATS[format], chat, identify }
}

export function compactorOf<Format extends FormatName>(
  conversation: HostConversation,
): HeadlessCompactor<Format> {
  const { compactor, setup } = conversation
  const cut = async (work: () => Cut | Promise<Cut>, signal?: AbortSignal): Promise<CompactionResult> => {
    const { id, metrics } = await conversation.jobs.run(work, signal)
    return { cutId: id, metrics }
  }
  const changePins = (change: () => void): Promise<void> =>
    conversation.jobs.run(() => {
      change()
      compactor.updatePins()
      conversation.save()
    })
  const runHistoryTool = (name: string, input: unknown): string => conversation.runHistoryTool(name, input)
  const { format } = setup

  return {
    prepare: async (messages, options = {}) => new HostRequest(conversation, messages, options).prepare(),
    async update(given, extras) {
      const messages = copyOf(given)
      await conversation.jobs.run(async () => {
        await conversation.follow(messages, extras)
        conversation.save()
        void conversation.jobs.maintain()
      })
    },
    status: () => statusOf(conversation),
    compact: ({ focus, quick, signal = new AbortController().signal } = {}) =>
      cut(() => compactor.compact({ focus, quick }, signal), signal),
    undo: () => cut(() => compactor.undo()),
    editSummary: (summary) => cut(() => compactor.editSummary(summary)),
    describe: () =>
      conversation.jobs.run(() => conversation.followed.history.cut() && describeCut(compactor.context())),
    pin: (message, quote) => changePins(() => compactor.pin(positionOf(conversation, message, quote), quote)),
    unpin: (pinId) => changePins(() => compactor.unpin(pinId)),
    historyTools: (format.defineTool
      ? HISTORY_TOOLS.map((tool) => format.defineTool!(tool))
      : historyToolSet(runHistoryTool)) as HistoryTools[Format],
    runHistoryTool,
    state: () => conversation.state(),
    settled: () => conversation.jobs.settled(),
  }
}

function statusOf({ compactor, followed }: HostConversation): CompactorStatus {
  const { meter, context } = describeContext(compactor.context())
  const index = followed.messageAt(endOf(context.folded) - 1)
  const { transcript, system } = followed
  const id = transcript.items[transcript.startOf((index ?? 0) - system.messages.length)]?.externalId
  const lastFolded = index === undefined ? undefined : { index, id }
  return { meter, lastFolded, pins: context.pins, canUndo: context.canUndo }
}

/** Of a message's items, the one that holds the quotation, or else the last that has text of its speaker. */
function positionOf({ followed }: HostConversation, message: string | number, quote?: string): number {
  const { history, transcript, system } = followed
  const items = history
    .read(0, history.length)
    .filter(({ seq, externalId }) =>
      typeof message === 'string'
        ? externalId === message
        : transcript.origins[seq]!.source?.message === message - system.messages.length,
    )
  const item =
    (quote === undefined ? undefined : items.find(({ text }) => text.includes(quote.trim()))) ??
    items.findLast(({ role, text }) => role !== 'tool' && text) ??
    items[0]
  if (!item) throw new PleatError('invalid-input', `There is no message ${quoted(message)} to pin.`)
  return item.seq
}
