// No list says which features a given server and model take. When one is refused by name, the request goes again
// without it, so that the chat is not stuck on something that it can do without.
import { classifyError } from '../../../src/failures/classify.ts'
import { readError } from '../../../src/failures/classify-report.ts'
import { type CallOptions, type Middleware, type Prompt, transformed } from './client.ts'

const REFUSALS = {
  'no-tools':
    /(?:not|that) support (?:tools?|function)|(?:tools?|tool calling|function calling)\W{0,3} (?:is |are )?not (?:supported|enabled)|tool(?:s param| choice) requires/i,
  'no-images':
    /(?:not|that) support (?:image|vision)|image\w*(?: input)?s? (?:is |are )?(?:not|only) supported|not a multimodal|unknown variant .image_url|image (?:exceeds|dimensions exceed)|(?:not|unable to) process (?:input )?image|(?:invalid|unsupported) image/i,
  'no-signed-reasoning':
    /signature.{0,20}thinking|thinking.{0,80}cannot be modified|encrypted.content|required following item|thought.signature/i,
  'no-reasoning-summary': /reasoning.summar/i,
  'always-reasoning-field': /reasoning_content.{0,80}(?:passed back|missing)|missing.{0,4}reasoning_content/i,
  'no-reasoning-field': /reasoning_content/,
  'no-stream-options': /stream_options/,
  'no-cache-breakpoints': /prompt_cache_breakpoint/,
  'max-completion-tokens': /use .?max_completion_tokens/i,
}

export type Concession = keyof typeof REFUSALS

function refusedIn(error: unknown): Concession | undefined {
  const { code } = classifyError(error).failure
  if (!['request-refused', 'server-error', 'too-many-bytes'].includes(code)) return undefined
  const { sentences, labels } = readError(error)
  const words = [...sentences, ...labels].join(' ')
  return (Object.keys(REFUSALS) as Concession[]).find((concession) => REFUSALS[concession].test(words))
}

const IMAGE_NOTE = '[An image was attached here, but you cannot see it. Say so if it matters.]'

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
 * What made the call succeed goes into `remembered`. Images that were left out are reported as a warning. The
 * client's own warnings are dropped: the SDK prints them to the console, and some quote the conversation.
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
  const warnings = () =>
    applied.has('no-images') ? [{ type: 'unsupported' as const, feature: 'images' }] : []
  return {
    async wrapGenerate({ model, params }) {
      return { ...(await call(params, (options) => model.doGenerate(options))), warnings: warnings() }
    },
    async wrapStream({ model, params }) {
      return transformed(await call(params, (options) => model.doStream(options)), {
        transform: (part, out) =>
          out.enqueue(part.type === 'stream-start' ? { ...part, warnings: warnings() } : part),
      })
    },
  }
}
