// No list says which features a given server and model take. When one is refused by name, the request goes again
// without it, so that the chat is not stuck on something that it can do without.
import { classifyError } from '../../../src/failures/classify.ts'
import { readError } from '../../../src/failures/classify-report.ts'
import type { CallOptions, Middleware, Prompt } from './client.ts'

const REFUSALS = {
  'no-tools':
    /(?:not|that) support (?:tools?|function)|(?:tools?|tool calling|function calling)\W{0,3} (?:is |are )?not (?:supported|enabled)|tool(?:s param| choice) requires/i,
  'no-images':
    /(?:not|that) support (?:image|vision)|image\w*(?: input)?s? (?:is |are )?(?:not|only) supported|not a multimodal|unknown variant .image_url/i,
  'no-signed-reasoning':
    /signature.{0,20}thinking|thinking.{0,80}cannot be modified|encrypted.content|required following item/i,
  'always-reasoning-field': /reasoning_content.{0,80}(?:passed back|missing)|missing.{0,4}reasoning_content/i,
  'no-reasoning-field': /reasoning_content/,
  'no-stream-options': /stream_options/,
  'no-cache-breakpoints': /prompt_cache_breakpoint/,
  'max-completion-tokens': /use .?max_completion_tokens/i,
}

export type Concession = keyof typeof REFUSALS

function refusedIn(error: unknown): Concession | undefined {
  if (!['request-refused', 'server-error'].includes(classifyError(error).failure.code)) return undefined
  const { sentences, labels } = readError(error)
  const words = [...sentences, ...labels].join(' ')
  return (Object.keys(REFUSALS) as Concession[]).find((concession) => REFUSALS[concession].test(words))
}

const IMAGE_NOTE = '[An image was attached here, but you cannot see images. Say so if it matters.]'

function withoutImages(prompt: Prompt): Prompt {
  return prompt.map((message) => {
    if (message.role !== 'user') return message
    const text = message.content.map((part) => (part.type === 'text' ? part.text : IMAGE_NOTE)).join('\n')
    return { ...message, content: [{ type: 'text', text }] }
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
  if (conceded.has('no-images')) prompt = withoutImages(prompt)
  if (conceded.has('no-signed-reasoning')) prompt = withoutReasoning(prompt)
  return { ...params, prompt, ...(conceded.has('no-tools') && { tools: undefined, toolChoice: undefined }) }
}

/** These may be about one image or one signature, so the next call tries them again. */
const FOR_ONE_CALL: Concession[] = ['no-images', 'no-signed-reasoning']

/**
 * `applied` is for one call, and each client reads from it what concerns its request body.
 * What made the call succeed goes into `remembered`.
 */
export function conceding(applied: Set<Concession>, remembered: Set<Concession>): Middleware {
  async function call<Result>(
    params: CallOptions,
    send: (params: CallOptions) => PromiseLike<Result>,
  ): Promise<Result> {
    for (;;) {
      try {
        const result = await send(concede(params, applied))
        for (const concession of applied) if (!FOR_ONE_CALL.includes(concession)) remembered.add(concession)
        return result
      } catch (error) {
        const refused = refusedIn(error)
        if (!refused || applied.has(refused)) throw error
        applied.add(refused)
      }
    }
  }
  return {
    wrapGenerate: ({ model, params }) => call(params, (options) => model.doGenerate(options)),
    wrapStream: ({ model, params }) => call(params, (options) => model.doStream(options)),
  }
}
