import { randomUUID } from 'node:crypto'
import { PleatError } from '../../src/failures/failure.ts'
import type { Attachment } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import type { CommandInput, Handlers } from '../../src/protocol/commands.ts'
import { countMessagePaced } from '../../src/history/count-message.ts'
import type { QueuedItem } from '../storage/outbox.ts'
import { deliver, deliverQueued } from '../turns/deliver.ts'
import type { RightOfWay } from '../turns/right-of-way.ts'
import { maintain, runTurn } from '../turns/run-turn.ts'
import type { Thread } from './thread.ts'
import type { Threads } from './threads.ts'

export async function composeMessage(
  thread: Thread,
  text: string,
  attachments: Attachment[] = [],
): Promise<QueuedItem> {
  if (!text.trim() && attachments.length === 0) throw new PleatError('invalid-input', 'The message is empty.')
  const draft = { role: 'user' as const, text, ...(attachments.length > 0 && { attachments }) }
  const tokens = await countMessagePaced(draft, thread.service.count)
  return { ...draft, id: randomUUID(), tokens, createdAt: new Date().toISOString() }
}

/** Refuses, before it joins the branch, a message that no turn could answer. */
export function admit(thread: Thread, message: QueuedItem): void {
  if (!thread.models().chat) throw new PleatError('no-model')
  thread.compactor.checkFits(message)
}

/** Gives a place in the lane to each message in the outbox that has none, such as those that a restart left. */
export function scheduleOutbox(thread: Thread, way: RightOfWay): void {
  const { service, scheduled } = thread
  for (const id of service.options.readOnly ? [] : service.store.outbox.idsOf(thread.id)) {
    if (scheduled.has(id)) continue
    scheduled.add(id)
    thread.lane.start(async (signal) => {
      scheduled.delete(id)
      if (deliverQueued(thread, id)) await runTurn(thread, way, signal)
    })
  }
}

export function messageHandlers(threads: Threads, way: RightOfWay) {
  /** Counting a long message takes a while, and a short one sent after it must not overtake it. */
  const lastSend = new WeakMap<Thread, Promise<unknown>>()

  async function accept(
    thread: Thread,
    input: CommandInput<'send'>,
    commandId: string | undefined,
  ): Promise<void> {
    const { store } = thread.service
    const { text, attachmentIds = [] } = input
    const draft = store.conversations.draft(thread.id)
    const attachments: Attachment[] = []
    for (const id of attachmentIds) {
      const attachment = await store.attachments.load(id)
      if (!attachment) throw new PleatError('not-found', 'Attach the file again.')
      attachments.push(attachment)
    }
    const message = await composeMessage(thread, text, attachments)
    if (thread.lane.closed) throw new PleatError('not-found')
    try {
      admit(thread, message)
    } catch (error) {
      if (!draft) store.conversations.saveDraft(thread.id, text)
      throw error
    }
    const acknowledge = (): void => {
      if (commandId) store.receipts.save(commandId)
      store.attachments.takeOffDraft(thread.id, attachmentIds)
      if (draft && store.conversations.draft(thread.id) === draft)
        store.conversations.saveDraft(thread.id, '')
    }

    scheduleOutbox(thread, way)
    if (!thread.lane.busy) {
      deliver(thread, message, acknowledge)
      thread.lane.start((signal) => runTurn(thread, way, signal))
    } else {
      if (store.outbox.idsOf(thread.id).length >= LIMITS.queuedMessages) {
        throw new PleatError('over-limit', `At most ${LIMITS.queuedMessages} messages can wait.`)
      }
      store.transaction(() => {
        store.outbox.add(thread.id, message)
        acknowledge()
      })
      scheduleOutbox(thread, way)
      thread.status.publishOutbox()
    }
  }

  const handlers: Handlers<'sendQueued' | 'withdraw' | 'stop' | 'saveDraft' | 'answerApproval'> = {
    withdraw({ conversationId, queuedId }) {
      const thread = threads.get(conversationId)
      if (!thread.service.store.outbox.remove(conversationId, queuedId)) {
        throw new PleatError('invalid-input', 'That message has been sent already.')
      }
      thread.status.publishOutbox()
    },
    sendQueued: ({ conversationId }) => scheduleOutbox(threads.get(conversationId), way),
    stop: ({ conversationId }) => threads.get(conversationId).lane.stop(),
    saveDraft({ conversationId, text, attachmentIds }) {
      const thread = threads.get(conversationId)
      const { store, options } = thread.service
      store.conversations.saveDraft(conversationId, text)
      if (attachmentIds) store.attachments.saveDraft(conversationId, attachmentIds)
      // After an import or a switch of model, the time that the user spends typing is the head start.
      const willSend = text.trim() && !thread.lane.busy && thread.models().chat
      if (willSend && options.turnMaintenanceMode === 'background') maintain(thread)
    },
    answerApproval({ conversationId, callId, answer }) {
      const thread = threads.get(conversationId)
      const call = thread.approvals.answer(callId, answer)
      if (!call) throw new PleatError('not-found')
      if (answer === 'always') thread.service.toolbox.allow(call.name)
    },
  }

  return {
    ...handlers,
    /** Its receipt is stored with the message, so that not even a crash between the two can send it twice (E4). */
    send(input: CommandInput<'send'>, commandId?: string): Promise<void> {
      const thread = threads.get(input.conversationId)
      const run = (): Promise<void> => accept(thread, input, commandId)
      const sending = lastSend.get(thread)?.then(run, run) ?? run()
      lastSend.set(thread, sending)
      return sending
    },
  }
}
