import { readError } from './classify-report.ts'
import { classifyError } from './classify.ts'

/** How servers name each part of a request that it can do without. The first that matches, and that the request has, is the cause. */
const REFUSALS = {
  tools:
    /(?:not|n't|that) support (?:tools?|function)|(?:tools?|tool calling|function calling)\W{0,3} (?:is |are )?(?:not (?:supported|enabled)|unsupported)|tool(?:s param| choice) requires|(?:unknown|unrecognized|unsupported|unexpected) [\w ]{0,40}\W{0,4}tool(?:s|_choice)\b/i,
  images: /image|\bvision|multimodal/i,
  'thinking-in-mid-turn': /expected .?thinking|must start with a thinking block/i,
  'signed-reasoning':
    /signature.{0,20}thinking|thinking.{0,80}cannot be modified|encrypted.content|required following item|thought.signature/i,
  'reasoning-summary': /reasoning.summar/i,
  'missing-reasoning-field':
    /reasoning_content.{0,80}(?:passed back|missing)|missing.{0,4}reasoning_content/i,
  'reasoning-field': /reasoning_content/,
  temperature: /temperature/i,
  effort: /reasoning|effort|\bthink|chat_template_kwargs|budget/i,
  'system-role':
    /system.{0,4}(?:role|message|prompt|instruction)|role.{0,80}system|developer instruction|roles must alternate|only user and assistant/i,
  'stream-options': /stream_options/,
  'cache-breakpoints': /prompt_cache_breakpoint/,
  'max-tokens': /use .?max_completion_tokens/i,
}

export type Feature = keyof typeof REFUSALS

/** The server's words, if it refused a request for what was in it, and not for its tokens, the key or the account. */
export function refusalWords(error: unknown): string | undefined {
  const { code } = classifyError(error).failure
  if (!['request-refused', 'server-error', 'too-many-bytes'].includes(code)) return undefined
  const { sentences, labels } = readError(error)
  return [...sentences, ...labels].join(' ')
}

export function featuresNamedIn(words: string): Feature[] {
  return (Object.keys(REFUSALS) as Feature[]).filter((feature) => REFUSALS[feature].test(words))
}
