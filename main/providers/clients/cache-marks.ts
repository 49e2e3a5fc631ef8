import type { Prompt } from '../../../src/ai-sdk/model.ts'

function userPositions(prompt: Prompt): number[] {
  return prompt.flatMap(({ role }, at) => (role === 'user' ? [at] : []))
}

/**
 * The messages after which Claude's cache is marked, four at most. The newest user message is never one: its recall
 * is gone by the next turn, so that entry would be paid for and never read.
 */
export function claudeBreakpoints(prompt: Prompt): number[] {
  // The entry that the last turn wrote, and the one that the next turn will read.
  const marked = userPositions(prompt)
    .slice(-2)
    .map((at) => at - 1)
  if (prompt[0]?.role === 'system') marked.push(0)
  if (prompt.at(-1)?.role === 'tool') marked.push(prompt.length - 1)
  return marked
}

const GPT_WITH_BREAKPOINTS = /^(?:openai\/)?gpt-(?:5\.[6-9]|[6-9])/

/**
 * From GPT-5.6 on, the cache is read only at a breakpoint, and OpenAI's own follows the newest message, with its
 * recall. That leaves three, and an assistant message cannot carry one. Earlier models need none.
 */
export function gptBreakpoints(modelId: string, prompt: Prompt): number[] {
  if (!GPT_WITH_BREAKPOINTS.test(modelId)) return []
  const marked = userPositions(prompt).slice(-3, -1)
  return prompt[0]?.role === 'system' ? [0, ...marked] : marked
}

export function withCacheMarks(prompt: Prompt, marked: number[], provider: string): Prompt {
  const providerOptions = { [provider]: { cacheControl: { type: 'ephemeral' } } }
  return prompt.map((message, at) => (marked.includes(at) ? { ...message, providerOptions } : message))
}
