import { PleatError } from '../../../src/failures/failure.ts'
import { isMessage } from '../../../src/history/item.ts'
import type { CommandInput, Handlers } from '../../../src/protocol/commands.ts'
import { composeMessage } from '../compose.ts'
import type { CommandContext } from '../open-conversations.ts'

/** Writing, sending and stopping. */
export function messageCommands(
  context: CommandContext,
): Handlers<'send' | 'withdraw' | 'sendQueued' | 'stop' | 'saveDraft' | 'saveEdit' | 'answerApproval'> {
  const { conversations, store, models, toolbox, count, options } = context
  function send(
    { conversationId, text, attachmentIds = [] }: CommandInput<'send'>,
    commandId?: string,
  ): void {
    const attachments = attachmentIds.map((id) => {
      const attachment = store.attachments.get(id)
      if (!attachment) throw new PleatError('not-found', 'Attach the file again.')
      return attachment
    })
    const conversation = conversations.get(conversationId)
    const { turns, outbox, draft, lane } = conversation
    const message = composeMessage(text, attachments, count)
    try {
      turns.checkAnswerable(message)
    } catch (error) {
      if (!draft.text) draft.save(text)
      throw error
    }
    // The receipt is stored with the message, so that not even a crash between the two can send it twice (E4).
    const acknowledge = (): void => {
      if (commandId) store.receipts.save(commandId)
      draft.clear(attachments)
    }
    if (lane.busy || !outbox.isEmpty) {
      outbox.add(message, acknowledge)
      outbox.release()
    } else {
      turns.begin(message, acknowledge)
      conversation.answer()
    }
    draft.share(text)
  }

  return {
    send,
    withdraw: ({ conversationId, queuedId }) => conversations.get(conversationId).outbox.withdraw(queuedId),
    sendQueued: ({ conversationId }) => conversations.get(conversationId).outbox.release(),
    stop: ({ conversationId }) => conversations.get(conversationId).lane.stop(),

    saveDraft({ conversationId, text, attachmentIds }) {
      const { draft, lane, transcript, compaction } = conversations.get(conversationId)
      draft.save(text, attachmentIds)
      draft.share()
      // After an import or a switch of model, the time that the user spends typing is the head start.
      const { chat, unavailable } = models.choose(transcript.conversation.model)
      const willSend = text.trim() && !lane.busy && chat && !unavailable
      if (willSend && options.turnMaintenanceMode === 'background') compaction.maintainInBackground()
    },

    saveEdit({ conversationId, seq = 0, ...edit }) {
      const { history } = conversations.get(conversationId).transcript
      // It may arrive after a deletion, and hold the deleted text (H5).
      const isThere =
        edit.kind === 'summary'
          ? history.cut(edit.id)
          : history.read(seq, seq + 1).some((item) => item.id === edit.id && isMessage(item))
      if (isThere || edit.text === null) store.conversations.saveEdit(conversationId, edit)
    },

    answerApproval(input) {
      const toolName = conversations.get(input.conversationId).turns.approvals.answer(input)
      if (input.answer === 'always') toolbox.allow(toolName)
    },
  }
}
