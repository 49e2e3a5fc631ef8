import { PleatError } from '../../src/failures/failure.ts'
import type { ToolCall } from '../../src/history/item.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { ThreadState } from '../../src/protocol/views.ts'
import { unlessAborted } from '../../src/unless-aborted.ts'

type Approval = ThreadState['approvals'][number]

/** Tool calls that wait for the user. Only an answer to a command settles one: no text in a conversation can. */
export class Approvals {
  readonly #waiting = new Map<Approval, (allowed: boolean) => void>()
  readonly #onChange: () => void

  constructor(onChange: () => void) {
    this.#onChange = onChange
  }

  get waiting(): Approval[] {
    return [...this.#waiting.keys()]
  }

  /** `itemId` is the reply that made the call. */
  async ask(call: ToolCall, itemId: string, signal: AbortSignal): Promise<boolean> {
    const approval = { id: call.id, name: call.name, arguments: call.arguments, itemId }
    const answer = new Promise<boolean>((settle) => this.#waiting.set(approval, settle))
    this.#onChange()
    try {
      return await unlessAborted(answer, signal)
    } finally {
      this.#waiting.delete(approval)
      this.#onChange()
    }
  }

  /** Returns the tool's name. `always` also lets through other waiting calls of the same tool. */
  answer({ callId, itemId, answer }: CommandInput<'answerApproval'>): string {
    const answered = this.waiting.find((call) => call.id === callId)
    if (!answered) throw new PleatError('not-found')
    if (itemId !== undefined && itemId !== answered.itemId) throw new PleatError('stale')
    for (const [call, settle] of this.#waiting) {
      if (call === answered || (answer === 'always' && call.name === answered.name)) settle(answer !== 'deny')
    }
    return answered.name
  }
}
