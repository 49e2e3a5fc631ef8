/**
 * The messages after which Claude's cache is marked, four at most. The newest user message is never one: its recall
 * is gone by the next turn, so that entry would be paid for and never read.
 */
export function cacheBreakpoints(messages: readonly { role: string }[]): Set<number> {
  const users = messages.flatMap(({ role }, at) => (role === 'user' ? [at] : []))
  // The entry that the last turn wrote, and the one that the next turn will read.
  const marked = users.slice(-2).map((at) => at - 1)
  if (messages[0]?.role === 'system') marked.push(0)
  if (messages.at(-1)?.role === 'tool') marked.push(messages.length - 1)
  return new Set(marked.filter((at) => at >= 0))
}
