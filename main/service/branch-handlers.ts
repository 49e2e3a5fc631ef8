import { PleatError } from '../../src/failures/failure.ts'
import { isMessage, type Item } from '../../src/history/item.ts'
import { includes } from '../../src/history/ranges.ts'
import { newestFirst, newestUserItem, unitsForward } from '../../src/history/turns.ts'
import type { Handlers } from '../../src/protocol/commands.ts'
import { inForce } from '../../src/context/request-context.ts'
import { deliver } from '../turns/deliver.ts'
import type { RightOfWay } from '../turns/right-of-way.ts'
import { runTurn } from '../turns/run-turn.ts'
import { admit, composeMessage } from './message-handlers.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'

export function messageAt(thread: Thread, seq: number): Item {
  const [item] = thread.history.read(seq, seq + 1)
  if (!item || !isMessage(item)) throw new PleatError('not-found')
  return item
}

export function checkOwn({ conversation }: Thread, seq: number): void {
  if (seq >= (conversation.side?.inherited ?? 0)) return
  throw new PleatError('invalid-input', 'That message belongs to the main conversation. Change it there.')
}

/** Edit, regenerate and retry: each goes on from an earlier item on a new branch, and the old one stays. */
export function branchHandlers(
  threads: Threads,
  way: RightOfWay,
): Handlers<'edit' | 'regenerate' | 'retry' | 'switchFork' | 'showBranch'> {
  /** `keepFrom` is the user message to be answered, which the inherited cut must not have folded (F4). */
  function fork(thread: Thread, at: number, keepFrom: number): void {
    const { branchId } = thread.service.store.branches.create(thread.id, {
      from: thread.history,
      at,
      keepFrom,
    })
    thread.showBranch(branchId)
  }

  function answer(thread: Thread, leftBranchId = thread.history.branchId): void {
    thread.lane.start(async (signal) => {
      await runTurn(thread, way, signal)
      const { branchId, segments, length } = thread.history
      // A new branch that got no item has no row from which the user could switch back.
      if (branchId !== leftBranchId && length === segments.at(-1)!.from && !thread.lane.closed) {
        thread.showBranch(leftBranchId, { keepFailure: true })
      } else thread.status.publishForks()
    })
  }

  function answerAgain(thread: Thread, seq: number, from: 'turn' | 'round'): void {
    const { history } = thread
    const question = newestUserItem(history, seq + 1)
    if (!question) throw new PleatError('invalid-input', 'There is no message to answer.')
    checkOwn(thread, question.seq)
    if (!thread.models().chat) throw new PleatError('no-model')
    const [turn] = unitsForward(history, [{ from: question.seq, to: history.length }])
    const firstReply = turn!.items.find((item) => item.role === 'assistant')?.seq ?? turn!.to
    const at = from === 'round' ? seq : firstReply
    const isFolded = includes(inForce(history).head?.folded ?? [], question.seq)
    if (at === history.length && !isFolded) return answer(thread)
    const left = history.branchId
    fork(thread, at, from === 'round' && !isFolded ? at : question.seq)
    answer(thread, left)
  }

  return {
    async edit({ conversationId, seq, text }) {
      const original = messageAt(threads.idle(conversationId), seq)
      if (original.role !== 'user')
        throw new PleatError('invalid-input', 'Only your own messages can be edited.')
      const message = await composeMessage(threads.get(conversationId), text, original.attachments)
      const thread = threads.idle(conversationId)
      if (messageAt(thread, seq).id !== original.id) throw new PleatError('stale')
      checkOwn(thread, seq)
      admit(thread, message)
      fork(thread, seq, seq)
      deliver(thread, message, () => {})
      thread.status.publishForks()
      answer(thread)
    },

    regenerate({ conversationId, seq }) {
      const thread = threads.idle(conversationId)
      answerAgain(thread, messageAt(thread, seq).seq, 'turn')
    },

    retry({ conversationId }) {
      const thread = threads.idle(conversationId)
      const { history } = thread
      // Finished rounds are kept, so that no tool runs twice. What the model said after them is said again.
      let from = history.length
      for (const item of newestFirst(history, [{ from: 0, to: from }]).filter(isMessage)) {
        if (item.role !== 'assistant' || item.toolCalls?.length) break
        from = item.seq
      }
      answerAgain(thread, from, 'round')
    },

    switchFork({ conversationId, seq, index }) {
      const thread = threads.idle(conversationId)
      const forks = thread.service.store.branches.forksOn(thread.id, thread.history)
      const branchId = forks.find((found) => found.seq === seq)?.branchIds[index]
      if (branchId === undefined) throw new PleatError('not-found')
      thread.showBranch(branchId)
    },

    showBranch({ conversationId, branchId }) {
      if (threads.get(conversationId).history.branchId === branchId) return
      const thread = threads.idle(conversationId)
      if (thread.service.store.branches.get(branchId)?.conversationId !== conversationId)
        throw new PleatError('not-found')
      thread.showBranch(branchId)
    },
  }
}
