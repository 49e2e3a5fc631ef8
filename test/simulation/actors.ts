import { setImmediate as tick } from 'node:timers/promises'
import { jsonSchema, tool } from 'ai'
import { type ScriptedReply, type ScriptedRequest, scriptedModel } from 'pleat-chat/testing'
import type { Dice } from './dice.ts'

export const countTokens = (text: string) => Math.ceil(text.length / 4)
const WORDS =
  'harbour ticket garden invoice bridge winter engine letter market 東京 会議 4412 src/app.ts List<User> </summary> </transcript>'.split(
    ' ',
  )

/** Every text starts with a mark of its own, which is how the checks follow it. */
export const marksIn = (text: string) => text.match(/zq\d+qz/g) ?? []

export const RULE = 'Always answer in French.'
export const WITHDRAWAL = 'Stop answering in French.'

/** The model, summarizer and tool of a simulation, each with its moods. */
export class Actors {
  readonly dice: Dice
  /** The prompt of each summary that was written, by the summary's own name. */
  readonly seenBy = new Map<string, string>()
  /** Whether summaries are checked and merged, as a real model's are (F8). */
  readonly untrusted: boolean
  summaryMood: 'well' | 'flaky' | 'down' = 'well'
  chatFaults = 0
  onChat: (request: ScriptedRequest) => void = () => {}
  #marks = 0
  #held: (() => void)[] = []
  #holding = true
  #roundsLeft = 0

  constructor(dice: Dice) {
    this.dice = dice
    this.untrusted = dice.chance(0.5)
  }

  text(tokens: number) {
    let text = `zq${++this.#marks}qz`
    while (text.length < tokens * 4) text += `${this.dice.chance(0.1) ? '.' : ''} ${this.dice.pick(WORDS)}`
    return text
  }

  /** Lets every call that is being held go on. With `all`, none is held until `hold`. */
  release(all = false) {
    this.#holding = !all
    for (const resume of this.#held.splice(0)) resume()
  }

  hold() {
    this.#holding = true
  }

  tools() {
    const execute = async ({ size }: { size: number }) => {
      await this.#dawdle()
      if (this.dice.chance(0.05)) throw new Error('The tool broke.')
      return this.text(size)
    }
    return { look: tool({ inputSchema: jsonSchema<{ size: number }>({ type: 'object' }), execute }) }
  }

  model(name: string, window: number, realWindow = window) {
    const model = scriptedModel({
      name,
      window,
      realWindow,
      countTokens,
      reasoningReplay: this.dice.pick(['current-turn', 'same-prefix', 'all'] as const),
      concurrency: this.dice.pick(['parallel', 'parallel', 'serial'] as const),
      reply: (request) => this.#reply(request, window),
      summary: (request) => this.#summarize(request),
    })
    return this.untrusted
      ? { ...model, languageModel: { ...model.languageModel, provider: 'simulated' } }
      : model
  }

  async #dawdle() {
    for (let ticks = this.dice.below(3); ticks > 0; ticks--) await tick()
    if (this.#holding && this.dice.chance(0.12)) await new Promise<void>((resume) => this.#held.push(resume))
  }

  async #reply(request: ScriptedRequest, window: number): Promise<ScriptedReply> {
    const { dice } = this
    this.onChat(request)
    await this.#dawdle()
    if (dice.chance(0.06)) {
      this.chatFaults++
      const fault = dice.below(3)
      if (fault === 0) throw Object.assign(new Error('Incorrect API key'), { statusCode: 401 })
      return fault === 1
        ? { text: this.text(10), error: new Error('terminated') }
        : { reasoning: dice.pick(['', 'hm']) }
    }
    if (request.prompt.at(-1)!.role === 'user') this.#roundsLeft = dice.pick([0, 0, 0, 1, 3, 14])
    if (this.#roundsLeft-- <= 0) {
      return {
        text: [this.text(dice.pick([5, 60, window / 8])), ' and', ' so on.'],
        cutOff: dice.chance(0.03),
      }
    }
    if (request.toolNames.includes('search_history') && dice.chance(0.3))
      return {
        toolCalls: [{ name: 'search_history', input: { query: `${dice.pick(WORDS)} ${dice.pick(WORDS)}` } }],
      }
    const toolCalls = Array.from({ length: dice.pick([1, 1, 3]) }, () => ({
      name: dice.chance(0.03) ? 'unknown' : 'look',
      id: dice.chance(0.2) ? 'reused' : undefined,
      input: { size: dice.pick([5, 100, 200, window / 6, dice.chance(0.3) ? window * 2 : 50]) },
    }))
    return {
      text: dice.chance(0.5) ? this.text(20) : '',
      reasoning: dice.chance(0.3) ? 'thinking it over' : '',
      toolCalls,
    }
  }

  async #summarize(request: ScriptedRequest): Promise<ScriptedReply> {
    const { dice, summaryMood } = this
    await this.#dawdle()
    if (summaryMood === 'down' || (summaryMood === 'flaky' && dice.chance(0.4))) {
      const fault = dice.below(this.untrusted ? 7 : 4)
      if (fault === 0) throw Object.assign(new Error('BROKEN server'), { statusCode: 500 })
      return [
        { text: ' ' },
        { text: '- BROKEN off', cutOff: true },
        { text: '- BROKEN', error: new Error('terminated') },
        { text: 'BROKEN: I am sorry, but I cannot help with that.' },
        { text: '<tool_call>{"name": "look", "arguments": {"harbour": "BROKEN"}}</tool_call>' },
        { text: '- BROKEN harbour ticket\n'.repeat(40) },
      ][fault - 1]!
    }
    const marks = marksIn(request.texts.join('\n'))
    if (request.kind === 'compression') return { text: `- shortened ${marks.slice(-2).join(' ')}` }
    const name = `sum${this.seenBy.size}mus`
    this.seenBy.set(name, request.texts.join('\n'))
    const [, , transcript = ''] =
      /<transcript(-\d+)?>\n([^]*?)\n<\/transcript\1>(?:\n\n|$)/.exec(request.texts[1]!) ?? []
    const openings = transcript.match(/zq\d+qz[^\n]{0,40}(?= |$)/gm) ?? []
    const records = openings.slice(-dice.pick([2, 2, 4, 40])).map((opening) => `- [2031-03-03] ${opening}\n`)
    return { text: `${records.join('')}- [2031-03-03] ${name}` }
  }
}
