import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'

export interface Call {
  kind: 'chat' | 'summary'
  /** The system prompt and each message, as text. */
  messages: string[]
  inputTokens: number
}

export interface Reply {
  text: string
  calls?: { id: string; name: string; input: Record<string, unknown> }[]
}

export interface Behaviour {
  window: number
  chat: (call: Call) => Reply
  summary: (call: Call) => string | Promise<string>
  count?: (text: string) => number
  /** Takes a request of any size, to bring a long history into its compacted state before it is timed. */
  lenient?: boolean
}

const counts = new Map<string, number>()

export function exactTokens(text: string): number {
  let tokens = counts.get(text)
  if (tokens === undefined) counts.set(text, (tokens = countTokens(text, { disallowedSpecial: new Set() })))
  return tokens
}

/** For timings, where counting must cost nothing. */
export function roughTokens(text: string): number {
  return Math.ceil(text.length / 4.5)
}

/** The one model behind every engine. It enforces its window and reports usage, as a provider does. */
export class FakeModel {
  readonly behaviour: Behaviour
  /** Chat calls that ended a turn. */
  replies = 0

  constructor(behaviour: Behaviour) {
    this.behaviour = behaviour
  }

  get window(): number {
    return this.behaviour.window
  }

  get maxOutput(): number {
    return Math.min(8192, this.window / 4)
  }

  async answer(
    kind: Call['kind'],
    messages: string[],
  ): Promise<Required<Reply> & { input: number; output: number }> {
    const { window, chat, summary, count = exactTokens, lenient } = this.behaviour
    const input = messages.reduce((sum, message) => sum + count(message) + 4, 0)
    if (input > window && !lenient) throw new Error(`prompt is too long: ${input} tokens > ${window} maximum`)
    const call = { kind, messages, inputTokens: input }
    const { text, calls = [] }: Reply = kind === 'chat' ? chat(call) : { text: await summary(call) }
    if (kind === 'chat' && calls.length === 0) this.replies++
    return { text, calls, input, output: count(text) }
  }
}

/** A message with its tool calls, the same from every engine. */
export function withCalls(text: string, calls: readonly { name: string; input: unknown }[] = []): string {
  return calls.reduce((all, call) => `${all}\n${call.name} ${JSON.stringify(call.input)}`, text)
}

/** A summary as a model writes one: a list of dated lines. */
export function asSummary(text: string): string {
  const lines = text.replace(/\s+/g, ' ').match(/.{1,160}(?: |$)/g) ?? []
  return lines.map((line) => `- 2026-03-15: ${line.trim()}`).join('\n')
}
