/** Anthropic takes no smaller budget. */
const SMALLEST_BUDGET = 1024

interface MessagesBody {
  max_tokens: number
  thinking?: { budget_tokens?: number }
}

/**
 * Anthropic's client adds the thinking budget on top of the output limit, which would overflow a full window (R1). This
 * takes the budget out of the limit instead.
 */
export function withThinkingInside(maxOutputTokens: number, send: typeof fetch): typeof fetch {
  return (input, init) => {
    if (typeof init?.body !== 'string' || !init.body.includes('"budget_tokens"')) return send(input, init)
    const body = JSON.parse(init.body) as MessagesBody
    if (body.thinking?.budget_tokens) {
      body.max_tokens = Math.min(body.max_tokens, maxOutputTokens)
      const budget = Math.min(body.thinking.budget_tokens, Math.floor(0.75 * body.max_tokens))
      body.thinking = budget < SMALLEST_BUDGET ? undefined : { ...body.thinking, budget_tokens: budget }
    }
    return send(input, { ...init, body: JSON.stringify(body) })
  }
}
