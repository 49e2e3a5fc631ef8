import { failureOf } from '../../src/compaction/failure-of.ts'
import { type Failure, failure as failureFor, PleatError } from '../../src/failures/failure.ts'
import type { AssistantItem } from '../../src/history/item.ts'
import { awaitsReply, newestUserItem } from '../../src/history/turns.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import { unlessAborted } from '../../src/unless-aborted.ts'
import type { QueuedItem } from '../storage/outbox.ts'
import { Approvals } from './approvals.ts'
import type { OpenConversation } from './open-conversation.ts'
import { type Answerer, requestReply } from './request-reply.ts'
import { runTools } from './run-tools.ts'
import type { Services } from './services.ts'
import { openingWords, writeTitle } from './titles.ts'

const MOST_ROUNDS = 500

type Parts = Pick<OpenConversation, 'transcript' | 'compaction' | 'outbox' | 'lane' | 'changed'>

/** Runs one conversation's turns, and keeps how the last one ended. */
export class Turns {
  readonly approvals: Approvals
  runningTools = false
  readonly #services: Services
  readonly #parts: Parts
  #notice: string | null = null
  /** The message that the title was taken from, until the model has been asked for a better one. */
  #titleSource: QueuedItem | undefined

  constructor(services: Services, parts: Parts) {
    this.#services = services
    this.#parts = parts
    this.approvals = new Approvals(() => parts.changed())
  }

  state(): Pick<ThreadState, 'failure' | 'notice' | 'approvals'> {
    const failure = this.#parts.transcript.conversation.lastTurn?.failure ?? null
    return { failure, notice: this.#notice, approvals: this.approvals.waiting }
  }

  /** Refuses, before anything is stored, a turn that has no model or whose new message could never fit. */
  checkAnswerable(message?: QueuedItem): void {
    this.#model()
    if (message) this.#parts.compaction.compactor.checkFits(message)
  }

  /** Puts a user message on the branch, in one transaction with `alongside`. */
  begin(message: QueuedItem, alongside?: () => void): void {
    const { transcript } = this.#parts
    const title = transcript.conversation.title ? undefined : openingWords(message)
    this.#services.store.items.saveEndings()
    const item = transcript.transaction(() => {
      alongside?.()
      transcript.update({
        updatedAt: new Date().toISOString(),
        archived: false,
        lastSentId: message.id,
        lastTurn: undefined,
        ...(title && { title, titleItemId: message.id }),
      })
      return transcript.history.append(message)
    })
    transcript.show(item)
    if (title && this.#services.options.generateTitles) this.#titleSource = message
  }

  /** Answers the newest user message, through as many rounds of tools as the model wants. Run it in the lane. */
  async answer(signal: AbortSignal): Promise<void> {
    const { transcript, compaction, outbox, lane } = this.#parts
    const { compactor } = compaction
    const inBackground = this.#services.options.turnMaintenanceMode === 'background'
    this.#setNotice(null)
    try {
      const { status } = await this.#runRounds(signal)
      if (status === 'failed') outbox.hold()
      if (!inBackground) await unlessAborted(compactor.maintain(), signal)
      compactor.cutIfReady()
      if (inBackground) compaction.maintainInBackground()
      if (status !== 'failed' && !signal.aborted) void this.#improveTitle()
    } catch (error) {
      if (!inBackground) compactor.cancelTask()
      // A reply that was stopped says so itself.
      if (signal.aborted && !awaitsReply(transcript.history)) return
      if (!signal.aborted) outbox.hold()
      this.#endWith(lane.closed ? failureFor('interrupted') : failureOf(error, signal))
    }
  }

  /** Ends a turn that was still waiting for its reply when Pleat crashed. */
  resume(): void {
    const { conversation, history } = this.#parts.transcript
    if (conversation.lastTurn || !conversation.lastSentId || !awaitsReply(history)) return
    if (newestUserItem(history, history.length)?.id === conversation.lastSentId)
      this.#endWith(failureFor('interrupted'))
  }

  async #runRounds(signal: AbortSignal): Promise<AssistantItem> {
    const services = this.#services
    const { transcript, compaction } = this.#parts
    const { compactor } = compaction
    this.#answeringModel()
    const refreshing = [
      services.models.refresh(transcript.conversation.model),
      services.toolbox.refresh(true),
    ]
    await unlessAborted(Promise.all(refreshing), signal)
    compactor.startTurn()
    const turn = {
      ...services,
      transcript,
      compactor,
      approvals: this.approvals,
      model: () => this.#answeringModel(),
      notify: (notice: string) => this.#setNotice(notice),
    }
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      const reply = await requestReply(turn, signal)
      if (!reply.toolCalls) return reply
      this.#setRunningTools(true)
      const running = runTools(turn, reply, signal).finally(() => this.#setRunningTools(false))
      if (services.options.turnMaintenanceMode === 'background') compaction.maintainInBackground()
      await running
      signal.throwIfAborted()
    }
    throw new PleatError('too-many-rounds')
  }

  /** A regeneration that got no reply puts the old reply back on show, and remembers where to try again. */
  #endWith(failure: Failure): void {
    const { transcript } = this.#parts
    let retryAt: number | undefined
    try {
      retryAt = transcript.leaveEmptyFork()
    } catch {
      // Storage takes no write, so the empty branch stays on show, where a retry works too.
    }
    transcript.updateAnyway({ lastTurn: { failure, retryAt } })
  }

  async #improveTitle(): Promise<void> {
    const { transcript } = this.#parts
    const source = this.#titleSource
    this.#titleSource = undefined
    const isSource = (): boolean => transcript.conversation.titleItemId === source?.id
    const { chat } = this.#services.models.choose(transcript.conversation.model)
    if (!source || !isSource() || !chat) return
    const signal = this.#parts.lane.closing
    const title = await writeTitle(source, chat, this.#services.compaction.backgroundCalls, signal)
    if (title && isSource() && !signal.aborted) transcript.updateAnyway({ title })
  }

  /** Notes whether the model is local before anything of the turn can be recalled elsewhere (J1). */
  #answeringModel(): Answerer {
    const { transcript } = this.#parts
    const model = this.#model()
    const heldLocally = Boolean(model.chat.local || transcript.conversation.heldLocally)
    if (heldLocally !== transcript.conversation.heldLocally) transcript.update({ heldLocally })
    return model
  }

  #model(): Answerer {
    const { chat, modelLimits, unavailable } = this.#services.models.choose(
      this.#parts.transcript.conversation.model,
    )
    if (unavailable || !chat) throw new PleatError(unavailable ?? 'no-model')
    return { chat, modelLimits }
  }

  #setNotice(notice: string | null): void {
    this.#notice = notice
    this.#parts.changed()
  }

  #setRunningTools(running: boolean): void {
    this.runningTools = running
    this.#parts.changed()
  }
}
