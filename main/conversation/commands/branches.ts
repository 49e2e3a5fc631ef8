import { inForce } from '../../../src/context/request-context.ts'
import { PleatError } from '../../../src/failures/failure.ts'
import type { History } from '../../../src/history/history.ts'
import { isMessage, type UserItem } from '../../../src/history/item.ts'
import { includes } from '../../../src/history/ranges.ts'
import { newestFirst, newestMessage } from '../../../src/history/turns.ts'
import type { Handlers } from '../../../src/protocol/commands.ts'
import { messageAt } from '../../../src/protocol/message-at.ts'
import { composeMessage } from '../compose.ts'
import type { OpenConversation } from '../open-conversation.ts'
import type { CommandContext } from '../open-conversations.ts'

/** Edit, regenerate and retry: each goes on from an earlier item on a new branch, and the old one stays. */
export function branchCommands({
  conversations,
  store,
  count,
}: CommandContext): Handlers<'edit' | 'regenerate' | 'retry' | 'switchFork' | 'showBranch'> {
  return {
    edit(input) {
      const conversation = conversations.idle(input.conversationId)
      const { transcript, turns } = conversation
      const original = messageAt(transcript.history, input)
      if (original.role !== 'user')
        throw new PleatError('invalid-input', 'Only your own messages can be edited.')
      transcript.checkOwn(original.seq)
      const message = composeMessage(input.text, original.attachments ?? [], count)
      turns.checkAnswerable(message)
      transcript.fork({ at: original.seq, keepFrom: original.seq }, message.id)
      try {
        turns.begin(message)
      } catch (error) {
        transcript.leaveEmptyFork()
        throw error
      }
      conversation.answer()
    },

    regenerate(input) {
      const conversation = conversations.idle(input.conversationId)
      const { history } = conversation.transcript
      const question = questionBefore(history, messageAt(history, input).seq + 1)
      answerFrom(conversation, firstReplyTo(history, question))
    },

    retry({ conversationId, itemId }) {
      const conversation = conversations.idle(conversationId)
      const { history, conversation: stored } = conversation.transcript
      if (itemId !== undefined && itemId !== newestMessage(history)?.id) throw new PleatError('stale')
      answerFrom(conversation, stored.lastTurn?.retryAt ?? afterFinishedRounds(history))
    },

    switchFork({ conversationId, seq, itemId, index }) {
      const { transcript } = conversations.idle(conversationId)
      if (itemId !== undefined && itemId !== transcript.history.read(seq, seq + 1)[0]?.id)
        throw new PleatError('stale')
      const branchId = store.branches.forks.waysAt(conversationId, transcript.history, seq)[index]
      if (branchId === undefined) throw new PleatError('not-found')
      transcript.showBranch(branchId)
    },

    showBranch({ conversationId, branchId }) {
      if (conversations.get(conversationId).transcript.history.branchId === branchId) return
      const { transcript } = conversations.idle(conversationId)
      if (store.branches.get(branchId)?.conversationId !== conversationId) throw new PleatError('not-found')
      transcript.showBranch(branchId)
    },
  }
}

/** Has the model go on from position `at`: in place if that is the end, and otherwise on a new branch. */
function answerFrom(conversation: OpenConversation, at: number): void {
  const { transcript, turns } = conversation
  const { history } = transcript
  const question = questionBefore(history, at)
  transcript.checkOwn(question.seq)
  turns.checkAnswerable()
  const isFolded = includes(inForce(history).head?.folded ?? [], question.seq)
  const keepsRounds = !isFolded && at > firstReplyTo(history, question)
  if (at < history.length || isFolded)
    transcript.fork({ at, keepFrom: keepsRounds ? at : question.seq }, question.id)
  transcript.updateAnyway({ lastSentId: question.id, lastTurn: undefined })
  conversation.answer()
}

function questionBefore(history: History, end: number): UserItem {
  const question = newestFirst(history, [{ from: 0, to: end }]).find(
    (item) => item.role === 'user' || (item.role === 'erased' && (item.was ?? 'user') === 'user'),
  )
  if (question?.role === 'user') return question
  throw new PleatError(
    'invalid-input',
    question ? 'The message to answer was deleted.' : 'There is no message to answer.',
  )
}

/** Where the reply to `question` starts, or would start. */
function firstReplyTo(history: History, question: UserItem): number {
  let at = question.seq + 1
  while (history.read(at, at + 1)[0]?.role === 'compaction') at++
  return at
}

/** Finished rounds are kept, so that no tool runs twice. What the model said after them is said again. */
function afterFinishedRounds(history: History): number {
  let at = history.length
  for (const item of newestFirst(history, [{ from: 0, to: at }])) {
    if (item.role === 'erased' && item.was !== 'assistant') break
    if (!isMessage(item)) continue
    if (item.role !== 'assistant' || item.toolCalls?.length) break
    at = item.seq
  }
  return at
}
