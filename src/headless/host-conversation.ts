import { withProfile } from '../ai-sdk/model.ts'
import { chooseWriters } from '../ai-sdk/writers.ts'
import { Compactor, type CompactorEvent } from '../compaction/compactor.ts'
import { SharedWork } from '../compaction/shared-work.ts'
import { ModelLimits } from '../context/model-limits.ts'
import type { ModelProfile } from '../context/model-profile.ts'
import type { Policy } from '../context/options.ts'
import type { RequestInputs } from '../context/request-context.ts'
import { PleatError } from '../failures/failure.ts'
import { HISTORY_TOOLS, historyToolsFooter } from '../memory/recall/history-tools.ts'
import { type Fields, fieldsOf, paragraphs } from '../messages/fields.ts'
import type { MessageFormat } from '../messages/format.ts'
import { quoted } from '../messages/malformed.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../text/counter.ts'
import { FollowedHistory } from './followed-history.ts'
import { Jobs } from './jobs.ts'
import { LearnedLimits } from './learned-limits.ts'
import type { ConversationOptions, HostOptions } from './options.ts'
import { defaultIdentity, type Identity } from './read-message.ts'
import { recentConversations, sharedWorkOf } from './recent-conversations.ts'
import { saveRecords } from './records.ts'
import { type RequestExtras, type WeighedExtras, weighExtras, windowLeaving } from './request-extras.ts'
import type { CompactorState, CurrentState, Records } from './state.ts'
import { Transcript } from './transcript.ts'
import { ADDED_TOKENS } from './write-request.ts'

export interface ConversationSetup extends ConversationOptions {
  options: Pick<HostOptions, 'summaryModel' | 'compressionModel' | 'timeZone'>
  policy: Policy
  format: MessageFormat
  /** The chat model. If it has a `languageModel`, that writes the summaries unless something else is set. */
  chat: ModelProfile
  identify?: (message: never, index: number) => Identity
  shared?: SharedWork
  /** Set when a store shows the conversation. Its compactions then have rows. */
  shown?: { inherited: number | undefined; onChange(): void }
}

/** One conversation of a host: its messages as a history, a compactor over that, and its state. */
export class HostConversation {
  readonly setup: ConversationSetup
  readonly followed: FollowedHistory
  readonly compactor: Compactor
  readonly jobs: Jobs
  readonly learned: LearnedLimits
  additions: CurrentState['additions']
  /** Set once the server has refused a request that would have fitted but for the host's output limit. */
  serverCountsOutput = false
  readonly #key: string
  readonly #shared: SharedWork
  #extras: WeighedExtras = { systemText: '', toolTokens: 0, toolNames: [], maxOutputTokens: 0 }
  #isOpen = false
  /** The records of histories that an edit replaced while the hidden task was writing to one of them. */
  #replaced: (() => Records)[] = []

  static async open(setup: ConversationSetup): Promise<HostConversation> {
    return new HostConversation(setup, setup.policy.countTokens ?? (await loadTokenCounter()))
  }

  constructor(setup: ConversationSetup, count: TokenCounter) {
    const { state, options, policy, format, chat } = setup
    this.setup = setup
    this.#key = state?.key ?? crypto.randomUUID()
    this.learned = new LearnedLimits(Object.entries(state?.learned ?? {}))
    this.additions = state?.version === 2 ? state.additions : undefined

    const recent = recentConversations.get(this.#key)
    const { timeZone } = options
    const { reading } = recent?.transcript ?? {}
    const readsAlike =
      recent?.countTokens === policy.countTokens &&
      reading?.format === format &&
      reading.timeZone === timeZone
    const transcript =
      recent && readsAlike && this.#sharesTranscript
        ? recent.transcript
        : new Transcript({ format, count: rememberCounts(count), timeZone })
    this.followed = new FollowedHistory(transcript, state ?? undefined, setup.identify ?? defaultIdentity)

    const writer =
      policy.summarizer ?? fieldsOf(options.summaryModel ?? chat).languageModel ?? options.summaryModel
    this.#shared =
      setup.shared ?? recent?.shared ?? (writer ? sharedWorkOf(writer as object) : new SharedWork())
    this.compactor = new Compactor({
      inputs: () => this.inputs(),
      shared: this.#shared,
      onEvent: (event) => this.#onEvent(event),
    })
    this.jobs = new Jobs(this.compactor, () => this.save())
  }

  get toolNames(): string[] {
    return this.#extras.toolNames
  }

  inputs(): RequestInputs {
    const { policy, chat, shown } = this.setup
    const { history, transcript, system } = this.followed
    const { systemText, toolTokens, toolNames, maxOutputTokens } = this.#extras
    // A request mentions the history tools only if the host really offers them.
    const hasHistoryTools = HISTORY_TOOLS.every(({ name }) => toolNames.includes(name))
    const providerSummary = transcript.providerSummaries.findLast((seq) => seq < history.length)
    const modelLimits = new ModelLimits(chat, this.learned)
    return {
      history,
      policy: hasHistoryTools
        ? { ...policy, recoveryFooter: policy.recoveryFooter ?? historyToolsFooter }
        : policy,
      count: transcript.reading.count,
      modelLimits,
      ...writersOf(this.setup, this.learned),
      systemPrompt: paragraphs([systemText, system.text]),
      toolTokens:
        toolTokens + ADDED_TOKENS + (transcript.origins[providerSummary ?? -1]?.providerSummaryTokens ?? 0),
      historyTools: hasHistoryTools,
      autoCompact: true,
      window: windowLeaving(maxOutputTokens, modelLimits, this.serverCountsOutput),
      inherited:
        shown?.inherited === undefined
          ? undefined
          : transcript.startOf(shown.inherited - system.messages.length),
    }
  }

  /** Takes up the host's messages. Without `extras`, the last ones hold. Call it from a job. */
  async follow(messages: readonly Fields[], extras?: RequestExtras): Promise<void> {
    const change = await this.followed.read(messages)
    if (extras) this.#extras = await weighExtras(extras, this.followed.transcript.reading.count)
    const { history, transcript } = this.followed
    const isReplaced = this.followed.apply(change)
    if (!this.compactor.task) this.#replaced = []
    else if (isReplaced) this.#replaced.push(() => saveRecords(history, transcript.origins, []))
    const recent = recentConversations.peek(this.#key)
    if (recent && !this.#isOpen) this.followed.adopt(recent.summaries)
    if (isReplaced && this.#isOpen) this.compactor.reset()
    this.#isOpen = true
    this.setup.shown?.onChange()
    if (this.setup.policy.recall || this.inputs().historyTools) await this.followed.transcript.indexAhead()
  }

  /** `input` is an object, or the JSON text of one. A fault in it is the answer, since the model is the one to mend it. */
  runHistoryTool(name: string, input: unknown): string {
    if (!HISTORY_TOOLS.some((tool) => tool.name === name))
      throw new PleatError('invalid-input', `There is no history tool ${quoted(name)}.`)
    try {
      const fields = fieldsOf(typeof input === 'string' ? JSON.parse(input) : input)
      return this.compactor.answerHistoryTool(name, fields).text
    } catch (error) {
      return `Error: ${(error as Error).message}`
    }
  }

  /** Nothing, until it has seen messages or was given a state. */
  state(): CompactorState | undefined {
    if (!this.#isOpen) return this.setup.state ?? undefined
    const { transcript } = this.followed
    const records = this.followed.records()
    if (this.#sharesTranscript) {
      const { countTokens } = this.setup.policy
      recentConversations.set(this.#key, {
        transcript,
        countTokens,
        summaries: records,
        shared: this.#shared,
      })
    }
    return {
      version: 2,
      key: this.#key,
      ...records,
      learned: this.learned.proven(),
      additions: this.additions,
    }
  }

  save(): void {
    if (this.#isOpen) this.setup.onState?.(this.state()!)
  }

  /** Rows take positions, so a transcript that has any belongs to one history. */
  get #sharesTranscript(): boolean {
    const { shown, state } = this.setup
    return !shown && !(state?.version === 2 && state.rows.length > 0)
  }

  #onEvent(event: CompactorEvent): void {
    const { shown, onEvent } = this.setup
    const isRow = shown !== undefined && event.type === 'compaction'
    if (isRow) this.followed.putRow(event.rowId, event.progress)
    if (event.type === 'changed') for (const records of this.#replaced) this.followed.adopt(records())
    if (isRow || event.type === 'changed') this.save()
    onEvent?.(event)
  }
}

/** The host may go on changing its list while a job waits. */
export function copyOf(messages: readonly object[]): Fields[] {
  if (Array.isArray(messages)) return messages.slice() as Fields[]
  throw new PleatError('invalid-input', `The messages must be a list, but are ${quoted(messages)}.`)
}

function writersOf(
  { options: { summaryModel, compressionModel }, policy, chat }: ConversationSetup,
  learned: LearnedLimits,
): Pick<RequestInputs, 'writer' | 'compressor'> {
  const compression = compressionModel && withProfile(compressionModel)
  const choice = { chat, compression, summarizer: policy.summarizer }
  if (typeof summaryModel !== 'function')
    return chooseWriters({ ...choice, summary: summaryModel && withProfile(summaryModel) }, learned)
  const { writer, compressor } = chooseWriters(
    { ...choice, summarizer: policy.summarizer ?? summaryModel },
    learned,
  )
  return { writer: { ...writer!, trusted: Boolean(policy.summarizer) }, compressor }
}
