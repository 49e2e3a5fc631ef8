import type { Instructions, LanguageModel, ModelMessage, ToolSet } from 'ai'
import * as z from 'zod/mini'
import {
  type CallOptions,
  currentModel,
  type CurrentModel,
  type Prompt,
  withProfile,
} from '../ai-sdk/model.ts'
import { watchModel } from '../ai-sdk/watch-model.ts'
import { resolvePolicy, switchOption } from '../context/options.ts'
import { classifyError } from '../failures/classify.ts'
import { PleatError } from '../failures/failure.ts'
import { modelMessages } from '../messages/model-messages.ts'
import { historyToolSet } from './history-tool-set.ts'
import { HostConversation } from './host-conversation.ts'
import { HostRequest } from './host-request.ts'
import { answerOpenCalls, mendForStrictServer } from './mend-sequence.ts'
import { type ConversationOptions, conversationOptions, type HostOptions, hostOptions } from './options.ts'
import { checkState } from './state.ts'

/** The options of `createPrepareStep`. Without `summaryModel` or `summarizer`, the chat model writes the summaries. */
export interface PrepareStepOptions extends HostOptions, ConversationOptions {
  /** The tools of the call, so that their definitions are counted. */
  tools?: ToolSet
  /** Adds the tools that search and read folded history. Give the call `prepareStep.tools`. */
  historyTools?: boolean
  /** The call's own signal. The SDK does not hand it to a step, and without it Stop cannot end a wait for a summary. */
  abortSignal?: AbortSignal
}

/** What the SDK says of a step. */
interface Step {
  model: LanguageModel
  initialInstructions: Instructions | undefined
  initialMessages: ModelMessage[]
  responseMessages: ModelMessage[]
  steps?: readonly {
    response: { messages: readonly object[] }
    experimental_steeringMessages?: ModelMessage[]
  }[]
  experimental_steeringMessages?: ModelMessage[]
  /** In place of the option, for a `prepareStep` that serves many calls. */
  abortSignal?: AbortSignal
}

/** A `prepareStep` for one conversation. It returns a request that fits, or throws a `PleatError`. */
export interface PrepareStep {
  (step: Step): Promise<{ model: CurrentModel; messages: ModelMessage[] }>
  /** The option `tools`, with the history tools if they were asked for. */
  readonly tools: ToolSet
  /** Resolves once background work has ended and `onState` has its result. */
  settled(): Promise<void>
}

const ownOptions = {
  ...hostOptions,
  ...conversationOptions,
  tools: z.optional(z.looseObject({}, 'must be an object of tools')),
  historyTools: switchOption,
  abortSignal: z.optional(z.instanceof(AbortSignal, { error: 'must be an AbortSignal' })),
}

/** Compacts an AI SDK app's own messages at each step of a call. Give the call the full history each turn. */
export function createPrepareStep(options: PrepareStepOptions): PrepareStep {
  const policy = resolvePolicy(options, ownOptions)
  const { state, onState, onEvent, window, maxOutput } = options
  checkState(state)
  let opening: Promise<HostConversation> | undefined
  let conversation: HostConversation | undefined
  const historyTools =
    options.historyTools && historyToolSet((name, input) => conversation!.runHistoryTool(name, input))
  const tools = { ...historyTools, ...options.tools }

  const prepareStep = async (step: Step): ReturnType<PrepareStep> => {
    if (typeof step.model === 'string')
      throw new PleatError('invalid-input', 'The model must be a model object, not a name.')
    const model = await currentModel(step.model)
    const chat = withProfile({ languageModel: model, window, maxOutput })
    opening ??= HostConversation.open({
      options,
      policy,
      format: modelMessages,
      chat,
      state,
      onState,
      onEvent,
    })
    conversation = await opening
    conversation.setup.chat = chat

    const instructions = step.initialInstructions
    const system = typeof instructions === 'string' ? instructions : [instructions ?? []].flat()
    const signal = step.abortSignal ?? options.abortSignal
    const hostRequest = new HostRequest(conversation, historyOf(step), { system, tools, signal })
    let request = await hostRequest.prepare()
    let isStrict = false
    const messages = (): ModelMessage[] => {
      const answered = answerOpenCalls(request.messages)
      return isStrict ? mendForStrictServer(answered) : answered
    }

    const watched = watchModel(model, {
      adjust(call) {
        if (call.abortSignal) hostRequest.stopOn(call.abortSignal)
        return {
          ...call,
          maxOutputTokens: Math.min(call.maxOutputTokens ?? Infinity, request.maxOutputTokens),
        }
      },
      onUsage: (usage) => request.finish(usage?.input),
      // Too late to send again, but the next request will be smaller.
      onStreamError: (error) => void request.retry(error).catch(() => {}),
      async onRefusal(error, call) {
        const mayBeOrder = !isStrict && classifyError(error).failure.code === 'request-refused'
        if (
          mayBeOrder &&
          mendForStrictServer(request.messages).some((message, at) => message !== request.messages[at])
        )
          isStrict = true
        else request = await request.retry(error)
        const prompt = await toPrompt(instructions, messages(), model, call).catch(() => undefined)
        if (!prompt) throw error
        return { ...call, prompt }
      },
    })
    return { model: watched, messages: messages() }
  }
  return Object.assign(prepareStep, { tools, settled: async () => (await opening)?.jobs.settled() })
}

/** A step's own `messages` go on from the last compacted request, so the whole history is put together again. */
function historyOf({ initialMessages, responseMessages, steps = [], ...step }: Step): ModelMessage[] {
  const responses = [...responseMessages]
  let end = responses.length
  responses.push(...(step.experimental_steeringMessages ?? []))
  for (const { response, experimental_steeringMessages = [] } of steps.toReversed()) {
    end -= response.messages.length
    responses.splice(end, 0, ...experimental_steeringMessages)
  }
  return [...initialMessages, ...responses]
}

/** Converts as the SDK did for the refused call. Fetching a file is left to the SDK, on the host's next try. */
async function toPrompt(
  instructions: Instructions | undefined,
  messages: ModelMessage[],
  model: CurrentModel,
  { abortSignal }: CallOptions,
): Promise<Prompt> {
  const { convertToLanguageModelPrompt } = await import('ai/internal')
  return convertToLanguageModelPrompt({
    prompt: { instructions, messages },
    supportedUrls: await model.supportedUrls,
    download: async (files) => {
      if (files.some((file) => !file.isUrlSupportedByModel))
        throw new Error('A file would have to be fetched.')
      return files.map(() => null)
    },
    provider: model.provider.split('.')[0],
    abortSignal,
  })
}
