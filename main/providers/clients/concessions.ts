// No list says which features a given server and model take. When one is refused by name, the request goes again
// without it, so that the chat is not stuck on something that it can do without.
import { classifyError } from '../../../src/failures/classify.ts'
import { readError } from '../../../src/failures/classify-report.ts'
import type { CallOptions, Middleware, Prompt } from './client.ts'

const REFUSALS = {
  'no-tools':
    /(?:not|that) support (?:tools?|function)|(?:tools?|tool calling|function calling)\W{0,3} (?:is |are )?not (?:supported|enabled)|tool(?:s param| choice) requires/i,
  'no-old-images':
    /(?:not|that) support (?:image|vision)|image\w*(?: input)?s? (?:is |are )?(?:not|only) supported|not a multimodal|unknown variant .image_url/i,
  'no-signed-reasoning':
    /signature.{0,20}thinking|thinking.{0,80}cannot be modified|encrypted.content|required following item/i,
  'always-reasoning-field': /reasoning_content.{0,80}(?:passed back|missing)|missing.{0,4}reasoning_content/i,
  'no-reasoning-field': /reasoning_content/,
  'no-stream-options': /stream_options/,
  'max-completion-tokens': /use .?max_completion_tokens/i,
}

export type Concession = keyof typeof REFUSALS

function refusedIn(error: unknown): Concession | undefined {
  if (!['request-refused', 'server-error'].includes(classifyError(error).failure.code)) return undefined
  const { sentences, labels } = readError(error)
  const words = [...sentences, ...labels].join(' ')
  return (Object.keys(REFUSALS) as Concession[]).find((concession) => REFUSALS[concession].test(words))
}

/** An image in the newest message stays, so that the user learns that this model cannot see it. */
function withoutOldImages(prompt: Prompt): Prompt {
  const newest = prompt.findLastIndex(({ role }) => role === 'user')
  const note = { type: 'text', text: '[An image that this model cannot see]' } as const
  return prompt.map((message, at) => {
    if (message.role !== 'user' || at === newest) return message
    const parts = message.content.map((part) => (part.type === 'text' ? part : note))
    return { ...message, content: [{ type: 'text', text: parts.map(({ text }) => text).join('\n') }] }
  })
}

function withoutReasoning(prompt: Prompt): Prompt {
  return prompt.map((message) =>
    message.role === 'assistant'
      ? { ...message, content: message.content.filter(({ type }) => type !== 'reasoning') }
      : message,
  )
}

function concede(params: CallOptions, conceded: Set<Concession>): CallOptions {
  let { prompt } = params
  if (conceded.has('no-old-images')) prompt = withoutOldImages(prompt)
  if (conceded.has('no-signed-reasoning')) prompt = withoutReasoning(prompt)
  return { ...params, prompt, ...(conceded.has('no-tools') && { tools: undefined, toolChoice: undefined }) }
}

/** `conceded` is kept from call to call. The compatible client applies those that concern its request body. */
export function conceding(conceded: Set<Concession>): Middleware {
  async function call<Result>(
    params: CallOptions,
    send: (params: CallOptions) => PromiseLike<Result>,
  ): Promise<Result> {
    const applied = new Set(conceded)
    for (;;) {
      try {
        return await send(concede(params, applied))
      } catch (error) {
        const refused = refusedIn(error)
        if (!refused || applied.has(refused)) throw error
        applied.add(refused)
        // A bad signature says nothing about later reasoning.
        if (refused !== 'no-signed-reasoning') conceded.add(refused)
      }
    }
  }
  return {
    wrapGenerate: ({ model, params }) => call(params, (options) => model.doGenerate(options)),
    wrapStream: ({ model, params }) => call(params, (options) => model.doStream(options)),
  }
}
