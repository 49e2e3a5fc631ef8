import { createOpenRouter } from '@openrouter/ai-sdk-provider'
import type { Prompt } from '../../../src/ai-sdk/model.ts'
import { claudeBreakpoints, gptBreakpoints, withCacheMarks } from './cache-marks.ts'
import { type Client, type ClientSettings, type ModelCall, withDefaults } from './client.ts'

export function openRouterClient(settings: ClientSettings, { modelId, options: given }: ModelCall): Client {
  // Left on, this would drop the middle of a long request in silence.
  const extraBody = { plugins: [{ id: 'context-compression', enabled: false }] }
  const options = { ...given, prompt: marked(modelId, given.prompt) }
  const effort = given.reasoning !== 'provider-default' && given.reasoning
  return {
    model: createOpenRouter({ ...settings, extraBody }).chat(modelId),
    options: effort ? withDefaults(options, 'openrouter', { reasoning: { effort } }) : options,
    mend: detailsAsReasoning,
  }
}

/** OpenRouter turns Claude's kind of mark into GPT's. */
function marked(modelId: string, given: Prompt): Prompt {
  // Its client marks every result of a tool message, and Claude takes four marks in all.
  const prompt = given.flatMap((message): Prompt =>
    message.role === 'tool' ? message.content.map((part) => ({ ...message, content: [part] })) : [message],
  )
  const marks = modelId.includes('anthropic/') ? claudeBreakpoints(prompt) : gptBreakpoints(modelId, prompt)
  return withCacheMarks(prompt, marks, 'openrouter')
}

/**
 * The client hangs the upstream model's signed reasoning on a tool call, which goes back with every later request. As a
 * reasoning part, it goes back only while its signature holds (R2).
 */
const detailsAsReasoning: Client['mend'] = {
  transform(part, out) {
    if (part.type === 'tool-call' || part.type === 'reasoning-end')
      return out.enqueue({ ...part, providerMetadata: undefined })
    const details = part.type === 'finish' && part.providerMetadata?.openrouter?.reasoning_details
    if (Array.isArray(details) && details.length > 0) {
      const providerMetadata = { openrouter: { reasoning_details: details } }
      out.enqueue({ type: 'reasoning-start', id: 'details' })
      out.enqueue({ type: 'reasoning-end', id: 'details', providerMetadata })
    }
    out.enqueue(part)
  },
}
