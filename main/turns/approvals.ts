import type { ToolCall } from '../../src/history/item.ts'
import { unlessAborted } from '../../src/pace.ts'

/** Tool calls that wait for the user. Only an answer to a command settles one: no text in a conversation can. */
export class Approvals {
  readonly #waiting = new Map<ToolCall, (allowed: boolean) => void>()
  readonly #onChange: (calls: ToolCall[]) => void

  constructor(onChange: (calls: ToolCall[]) => void) {
    this.#onChange = onChange
  }

  async ask(call: ToolCall, signal: AbortSignal): Promise<boolean> {
    const answer = new Promise<boolean>((settle) => this.#waiting.set(call, settle))
    this.#changed()
    try {
      return await unlessAborted(answer, signal)
    } finally {
      this.#waiting.delete(call)
      this.#changed()
    }
  }

  /** Returns the call that was answered. `always` also lets through other waiting calls of the same tool. */
  answer(callId: string, answer: 'once' | 'always' | 'deny'): ToolCall | undefined {
    const answered = this.#waiting.keys().find((call) => call.id === callId)
    for (const [call, settle] of this.#waiting) {
      if (call === answered || (answer === 'always' && call.name === answered?.name))
        settle(answer !== 'deny')
    }
    return answered
  }

  #changed(): void {
    this.#onChange([...this.#waiting.keys()].map((call) => ({ ...call, providerData: undefined })))
  }
}
