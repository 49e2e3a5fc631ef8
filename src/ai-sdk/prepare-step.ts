import type { Instructions, LanguageModel, ModelMessage, ToolSet } from 'ai'
import * as z from 'zod/mini'
import { ModelLimits, type Learned, MOST_REFUSALS } from '../context/model-limits.ts'
import { classifyError } from '../failures/classify.ts'
import { PleatError } from '../failures/failure.ts'
import { newestMessage } from '../history/turns.ts'
import { Compactor } from '../compaction/compactor.ts'
import { callbackOption, type CompactionOptions, resolvePolicy, sizeOption } from '../context/options.ts'
import type { Assembled } from '../request/assemble.ts'
import type { RequestInputs } from '../context/request-context.ts'
import { loadTokenCounter, rememberCounts, type TokenCounter } from '../text/counter.ts'
import { HostConversation } from './host-conversation.ts'
import { toHostMessages } from './host-messages.ts'
import { keepHistory, offerHistory, takeHistory } from './idle-histories.ts'
import { currentModel, type CurrentModel, type ModelOption, modelOption, withProfile } from './model.ts'
import { toPrompt } from './prompt.ts'
import { checkState, type PrepareStepState, restoreState, saveState } from './saved-state.ts'
import { countTools, defineTools } from './tool-definitions.ts'
import { watchModel } from './watch-model.ts'
import { chooseWriters } from './writers.ts'

/** The options of `createPrepareStep`. */
export interface PrepareStepOptions extends CompactionOptions {
  /** The chat model's context window, in tokens. */
  window: number
  /** The most that it may write in one reply. Default: a quarter of the window, up to 32,000. */
  maxOutput?: number
  /** The tools of the call, so that their definitions are counted. */
  tools?: ToolSet
  /** Writes the summaries in place of the chat model. */
  summaryModel?: ModelOption
  /** Shortens a summary that is over budget, in place of the model that wrote it. */
  compressionModel?: ModelOption
  /** What `onState` was last given for this conversation. */
  state?: PrepareStepState
  /** Called when there is something new to save, from background work too. */
  onState?: (state: PrepareStepState) => void
}

/** A `prepareStep` for one conversation. It returns a request that fits, or throws a `PleatError`. */
export interface PrepareStep {
  (step: {
    model: LanguageModel
    initialInstructions: Instructions | undefined
    initialMessages: ModelMessage[]
    responseMessages: ModelMessage[]
  }): Promise<{ model: CurrentModel; messages: ModelMessage[]; instructions?: string }>
  /** Resolves once background work has ended and `onState` has its result. */
  settled(): Promise<void>
}

const ownOptions = {
  window: z.nonoptional(sizeOption, 'must be given'),
  maxOutput: sizeOption,
  tools: z.optional(z.looseObject({}, 'must be an object of tools')),
  summaryModel: modelOption,
  compressionModel: modelOption,
  state: z.optional(z.unknown()),
  onState: callbackOption,
}

const NEVER = new AbortController().signal

/** Gives an AI SDK app that keeps its own messages the whole ladder, pins and recall. Pass it the full history each turn. */
export function createPrepareStep(options: PrepareStepOptions): PrepareStep {
  const policy = resolvePolicy(options, ownOptions)
  checkState(options.state)
  const conversation = new HostConversation()
  const learned: Record<string, Learned> = { ...options.state?.learned }
  const learnedStore = {
    get: (key: string) => learned[key],
    set: (key: string, value: Learned) => void (learned[key] = value),
  }
  let state = options.state
  const key = state?.key ?? crypto.randomUUID()
  let steps = 0
  let count: TokenCounter | undefined
  let inputs: RequestInputs
  let compactor: Compactor | undefined
  let sent: Assembled | undefined
  let background: Promise<void> = Promise.resolve()

  const save = (): void => {
    state = saveState(key, conversation.history, learned)
    options.onState?.(state)
  }

  const prepareStep = async (step: Parameters<PrepareStep>[0]): ReturnType<PrepareStep> => {
    if (typeof step.model === 'string')
      throw new PleatError('invalid-input', 'The model must be a model object, not a name.')
    const thisStep = ++steps
    const idle = thisStep === 1 && state ? takeHistory(state, policy.countTokens, conversation) : undefined
    if (idle) conversation.history = idle
    const isOurs = keepHistory(key, conversation.history, conversation)
    const model = await currentModel(step.model)
    const chat = withProfile({ languageModel: model, window: options.window, maxOutput: options.maxOutput })
    const modelLimits = new ModelLimits(chat, learnedStore)
    count ??= rememberCounts(policy.countTokens ?? (await loadTokenCounter()))

    const messages = [...step.initialMessages, ...step.responseMessages]
    const fresh = !isOurs || !conversation.continues(messages)
    if (fresh) compactor?.cancelTask()
    await conversation.follow(messages, fresh, count, {
      modelKey: chat.key,
      prefix: (!fresh && sent?.prefix) || '',
    })
    if (fresh && state) restoreState(conversation.history, state)

    const summary = options.summaryModel && withProfile(options.summaryModel)
    const compression = options.compressionModel && withProfile(options.compressionModel)
    inputs = {
      history: conversation.history,
      policy,
      count,
      modelLimits,
      ...chooseWriters({ chat, summary, compression, summarizer: policy.summarizer }, learnedStore),
      systemPrompt: textOf(step.initialInstructions),
      toolTokens: countTools(await defineTools(options.tools ?? {}), count),
      autoCompact: true,
    }
    const ladder = (compactor ??= new Compactor({ inputs: () => inputs }))
    const newest = newestMessage(conversation.history)
    if (newest?.role === 'user') {
      ladder.startTurn()
      ladder.checkFits(newest)
    }
    if (policy.turnMaintenanceMode === 'foreground') await ladder.maintain()
    let assembled = (sent = await ladder.prepareRequest(NEVER).finally(save))
    background = ladder.maintain().then(save)

    const offer = (): void => {
      if (options.onState && thisStep === steps)
        offerHistory(key, { history: conversation.history, countTokens: policy.countTokens })
    }
    let refusals = 0
    const learnFrom = (error: unknown): boolean =>
      modelLimits.refused(assembled.rawTokens, assembled.request.maxOutputTokens, classifyError(error))
    const watched = watchModel(model, {
      adjust: (call) => ({
        ...call,
        maxOutputTokens: Math.min(call.maxOutputTokens ?? Infinity, assembled.request.maxOutputTokens),
      }),
      onUsage(usage) {
        modelLimits.accepted(assembled.rawTokens, usage?.input, assembled.unsureTokens)
        save()
        // A failure is for `settled` to report.
        background.then(offer, () => {})
      },
      onStreamError(error) {
        if (learnFrom(error)) save()
      },
      async onRefusal(error, call) {
        if (!learnFrom(error) || ++refusals > MOST_REFUSALS) throw error
        assembled = sent = await ladder.prepareRequest(call.abortSignal ?? NEVER).finally(save)
        const itemIds = assembled.request.messages.flatMap((message) => message.itemIds)
        // Only the SDK can convert files and provider parts. The host's next try will fit.
        if (itemIds.some((id) => conversation.originalOf(id)?.rich)) throw error
        return { ...call, prompt: toPrompt(assembled.request, () => undefined) }
      },
    })
    const { request } = assembled
    return {
      model: watched,
      messages: toHostMessages(request, (id) => conversation.originalOf(id)),
      ...(request.system !== inputs.systemPrompt && { instructions: request.system }),
    }
  }
  return Object.assign(prepareStep, { settled: () => background })
}

function textOf(instructions: Instructions | undefined): string {
  if (typeof instructions === 'string') return instructions
  return [instructions ?? []]
    .flat()
    .map((message) => message.content)
    .join('\n\n')
}
