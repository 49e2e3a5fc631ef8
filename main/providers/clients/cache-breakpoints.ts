function userPositions(messages: readonly { role: string }[]): number[] {
  return messages.flatMap(({ role }, at) => (role === 'user' ? [at] : []))
}

/**
 * The messages after which Claude's cache is marked, four at most. The newest user message is never one: its recall
 * is gone by the next turn, so that entry would be paid for and never read.
 */
export function claudeBreakpoints(messages: readonly { role: string }[]): Set<number> {
  // The entry that the last turn wrote, and the one that the next turn will read.
  const marked = userPositions(messages)
    .slice(-2)
    .map((at) => at - 1)
  if (messages[0]?.role === 'system') marked.push(0)
  if (messages.at(-1)?.role === 'tool') marked.push(messages.length - 1)
  return new Set(marked.filter((at) => at >= 0))
}

const GPT_WITH_BREAKPOINTS = /^(?:openai\/)?gpt-(?:5\.[6-9]|[6-9])/

/**
 * From GPT-5.6 on, the cache is read only at a breakpoint, and OpenAI's own follows the newest message, with its
 * recall. That leaves three, and an assistant message cannot carry one. Earlier models need none.
 */
export function gptBreakpoints(modelId: string, messages: readonly { role: string }[]): Set<number> {
  if (!GPT_WITH_BREAKPOINTS.test(modelId)) return new Set()
  const marked = userPositions(messages).slice(-3, -1)
  return new Set(messages[0]?.role === 'system' ? [0, ...marked] : marked)
}
