import { createOpenAI } from '@ai-sdk/openai'
import type { Prompt } from '../../../src/ai-sdk/model.ts'
import { gptBreakpoints } from './cache-marks.ts'
import { type Client, type ClientSettings, type ModelCall, withDefaults } from './client.ts'

export function openAiClient(settings: ClientSettings, { modelId, options, refused }: ModelCall): Client {
  const marked = refused.has('cache-breakpoints') ? [] : gptBreakpoints(modelId, options.prompt)
  const prompt = options.prompt.map((message, at) =>
    marked.includes(at) ? withBreakpoint(message) : message,
  )
  // Nothing is kept at OpenAI, so reasoning comes back encrypted and is replayed from here.
  const defaults = { store: false, reasoningSummary: refused.has('reasoning-summary') ? null : 'auto' }
  return {
    model: createOpenAI(settings).responses(modelId),
    options: withDefaults({ ...options, prompt }, 'openai', defaults),
    mend: blocksAsParagraphs(),
  }
}

function withBreakpoint(message: Prompt[number]): Prompt[number] {
  const providerOptions = { openai: { promptCacheBreakpoint: { mode: 'explicit' } } }
  if (message.role !== 'user') return { ...message, providerOptions }
  const last = message.content.length - 1
  return {
    ...message,
    content: message.content.map((part, at) => (at === last ? { ...part, providerOptions } : part)),
  }
}

/** One reply can hold a remark and an answer, or several notes on its reasoning. Joined, they need a gap. */
function blocksAsParagraphs(): Client['mend'] {
  const lastIds: Partial<Record<'text-delta' | 'reasoning-delta', string>> = {}
  return {
    transform(part, out) {
      if ((part.type !== 'text-delta' && part.type !== 'reasoning-delta') || !part.delta)
        return out.enqueue(part)
      const continues = (lastIds[part.type] ?? part.id) === part.id
      lastIds[part.type] = part.id
      out.enqueue(continues ? part : { ...part, delta: `\n\n${part.delta}` })
    },
  }
}
