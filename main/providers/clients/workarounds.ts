// No list says which features a given server and model take. When one is refused, the request goes again without it, so
// that the chat is not stuck on something that it can do without.
import type { CallOptions, Prompt, StreamPart } from '../../../src/ai-sdk/model.ts'
import { withoutSystemRole } from '../../../src/ai-sdk/prompt.ts'
import { classifyError } from '../../../src/failures/classify.ts'
import { type Feature, featuresNamedIn, refusalWords } from '../../../src/failures/refused-feature.ts'
import { HISTORY_TOOLS } from '../../../src/memory/recall/history-tools.ts'
import { NOTICE } from '../../models/chat-model.ts'
import { RefusedTools } from './refused-tools.ts'

type Warnings = Extract<StreamPart, { type: 'stream-start' }>['warnings']

/** These may be about one image or one signature, so the next call tries them again. */
const FOR_ONE_CALL: Feature[] = ['images', 'signed-reasoning', 'thinking-in-mid-turn']
/** A server that goes on refusing one tool after another takes none. */
const MOST_TOOL_REFUSALS = 12
const IMAGE_NOTE = '[An image was attached here, but you cannot see it. Say so if it matters.]'

const NOTICES = {
  images:
    'The server refused an image, so the model answers without seeing the images. Choose a model that reads images, or attach a smaller one.',
  tools: 'The server refused tools, so the model answers without them.',
  temperature: 'This model takes no temperature, so it answers with its own.',
  effort: 'This model does not take that reasoning effort, so it answers with another.',
}

function withoutImages(prompt: Prompt): Prompt {
  return prompt.map((message) => {
    if (message.role !== 'user') return message
    const text = message.content.map((part) => (part.type === 'text' ? part.text : IMAGE_NOTE)).join('\n')
    return { ...message, content: [{ type: 'text', text }] }
  })
}

function withoutReasoning(prompt: Prompt): Prompt {
  return prompt.map((message) => {
    if (message.role !== 'assistant') return message
    // Google signs calls and texts too.
    const content = message.content.flatMap((part) =>
      part.type === 'reasoning' ? [] : { ...part, providerOptions: undefined },
    )
    return { ...message, content }
  })
}

/** Whether a request has the feature at all. The request body's own fields are the clients' to leave out. */
function uses(call: CallOptions, feature: Feature): boolean {
  if (feature === 'tools') return Boolean(call.tools?.length)
  if (feature === 'images')
    return call.prompt.some(
      ({ role, content }) => role === 'user' && content.some(({ type }) => type === 'file'),
    )
  if (feature === 'temperature') return call.temperature !== undefined
  if (feature === 'system-role') return call.prompt[0]?.role === 'system'
  return feature === 'effort' || feature === 'thinking-in-mid-turn' ? call.reasoning !== undefined : true
}

/** A server that fails to parse the model's own tool call does take tools. */
function mayBeAboutAFeature(error: unknown, words: string): boolean {
  const { failure, unexplained = false } = classifyError(error)
  return /tool/i.test(words) ? !/pars/i.test(words) : unexplained && failure.code === 'request-refused'
}

/** What one model's server has refused during this run, and the requests that do without it. */
export class Workarounds {
  readonly #refused = new Set<Feature>()
  readonly #refusedEfforts = new Set<CallOptions['reasoning']>()
  readonly #tools = new RefusedTools()
  /** Until one of these is seen to work, it is the suspect when a request is refused for no known reason. */
  readonly #untested = new Set<Feature>(['images', 'effort', 'tools'])

  /** For a model that is known to call tools, so that no other fault is ever taken for their refusal. */
  trustTools(): void {
    this.#untested.delete('tools')
  }

  get refusesTools(): boolean {
    return this.#refused.has('tools')
  }

  /**
   * Sends the request until nothing is left to leave out. What made it succeed is remembered. The warnings replace the
   * client's own, which the SDK prints to the console and some of which quote the conversation.
   */
  async call<Result>(
    given: CallOptions,
    send: (call: CallOptions, refused: ReadonlySet<Feature>) => PromiseLike<Result>,
  ): Promise<{ result: Result; warnings: (clients: Warnings) => Warnings }> {
    const refused = new Set(this.#refused)
    const efforts = new Set(this.#refusedEfforts)
    for (let toolRefusals = 0; ;) {
      const call = this.#without(given, refused, efforts)
      try {
        const result = await send(call, refused)
        for (const feature of refused) if (!FOR_ONE_CALL.includes(feature)) this.#refused.add(feature)
        for (const effort of efforts) this.#refusedEfforts.add(effort)
        for (const feature of this.#untested) if (uses(call, feature)) this.#untested.delete(feature)
        return { result, warnings: (clients) => this.#warnings(given, call, refused, clients) }
      } catch (error) {
        const words = refusalWords(error)
        if (words === undefined) throw error
        if (call.tools && this.#tools.learn(words, call.tools)) {
          if (++toolRefusals > MOST_TOOL_REFUSALS || this.#tools.accepted(call.tools).length === 0)
            refused.add('tools')
          continue
        }
        const isCandidate = (feature: Feature) => uses(call, feature) && !refused.has(feature)
        const named = featuresNamedIn(words).find(isCandidate)
        const feature =
          named ?? (mayBeAboutAFeature(error, words) ? [...this.#untested].find(isCandidate) : undefined)
        if (!feature) throw error
        // An image stays a suspect, since leaving it out is not remembered.
        if (!named && feature !== 'images') this.#untested.delete(feature)
        if (feature === 'effort' && named) efforts.add(call.reasoning)
        else if (feature === 'effort') efforts.add(call.reasoning).add('low')
        else refused.add(feature)
      }
    }
  }

  #without(given: CallOptions, refused: Set<Feature>, efforts: Set<CallOptions['reasoning']>): CallOptions {
    let { prompt } = given
    if (refused.has('images')) prompt = withoutImages(prompt)
    if (refused.has('signed-reasoning')) prompt = withoutReasoning(prompt)
    if (refused.has('system-role')) prompt = withoutSystemRole(prompt)
    const tools = refused.has('tools') ? [] : this.#tools.accepted(given.tools ?? [])
    // A model that cannot stop thinking may still think little.
    const wanted: CallOptions['reasoning'][] =
      given.reasoning === 'none' ? ['none', 'low'] : [given.reasoning]
    return {
      ...given,
      prompt,
      ...(tools.length > 0 ? { tools } : { tools: undefined, toolChoice: undefined }),
      reasoning: refused.has('thinking-in-mid-turn')
        ? undefined
        : wanted.find((effort) => !efforts.has(effort)),
      temperature: refused.has('temperature') ? undefined : given.temperature,
    }
  }

  #warnings(given: CallOptions, sent: CallOptions, refused: Set<Feature>, clients: Warnings): Warnings {
    const isUnsupported = (feature: string) =>
      clients.some((warning) => warning.type === 'unsupported' && warning.feature === feature)
    const hasUserTools = given.tools?.some(({ name }) => !HISTORY_TOOLS.some((own) => own.name === name))
    const notices = [
      refused.has('images') && NOTICES.images,
      refused.has('tools') ? hasUserTools && NOTICES.tools : this.#tools.notice(given.tools ?? []),
      (sent.temperature !== given.temperature || isUnsupported('temperature')) && NOTICES.temperature,
      (sent.reasoning !== given.reasoning || isUnsupported('reasoning')) && NOTICES.effort,
    ]
    return notices.flatMap((details) =>
      details ? { type: 'unsupported' as const, feature: NOTICE, details } : [],
    )
  }
}
