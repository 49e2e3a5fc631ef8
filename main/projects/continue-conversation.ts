import type { Compactor } from '../../src/compaction/compactor.ts'
import { describeContext } from '../../src/compaction/describe.ts'
import { PleatError, toFailure } from '../../src/failures/failure.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { Conversation } from '../../src/protocol/views.ts'
import { inheritedFrom } from '../conversation/open-conversation.ts'
import type { OpenConversations } from '../conversation/open-conversations.ts'

/** A tail below this share of the window is carried word for word, with no summary call. */
const SHORT_TAIL = 0.1

/** Starts a clean thread that carries on from this one, which stays as it is. */
export function continueConversation(
  conversations: OpenConversations,
  { conversationId, jobId }: CommandInput<'continueConversation'>,
): Promise<Conversation> {
  const { lane, transcript, compaction } = conversations.get(conversationId)
  return lane.run({ kind: 'compaction', id: jobId }, async (signal) => {
    const summaryId = await summarize(compaction.compactor, transcript.history.length, signal)
    if (signal.aborted) throw new PleatError('cancelled')
    const { branchId, length: end } = transcript.history
    return conversations.create({
      ...inheritedFrom(transcript.conversation),
      continuedFrom: { conversationId, branchId, end, summaryId },
    })
  })
}

/** The id of a stored summary of all but the newest turn, or else of the one in force. */
async function summarize(
  compactor: Compactor,
  length: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { meter, context } = describeContext(compactor.context())
  if (meter.parts.tail < SHORT_TAIL * meter.window) return context.summaryId
  const fold = async (quick: boolean): Promise<string | undefined> =>
    (await compactor.preview({ upToSeq: length - 1, quick }, signal)).summaryId
  try {
    return await fold(false)
  } catch (error) {
    const { code } = toFailure(error)
    if (code === 'cancelled') throw error
    return code === 'nothing-to-fold' ? context.summaryId : fold(true)
  }
}
