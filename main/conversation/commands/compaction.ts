import { type CompactionCommandName, compactionCommands } from '../../../src/compaction/commands.ts'
import type { Handlers } from '../../../src/protocol/commands.ts'
import { composeMessage } from '../compose.ts'
import type { CommandContext } from '../open-conversations.ts'

/** The portable compaction commands over stored conversations, and those that only the service has. */
export function storedCompactionCommands(
  context: CommandContext,
): Handlers<CompactionCommandName | 'stats' | 'forgetLimits'> {
  const { conversations, store, models, toolbox, count } = context
  return {
    ...compactionCommands((conversationId) => {
      const { compaction, lane, transcript } = conversations.get(conversationId)
      const { model, window } = transcript.conversation
      return {
        compactor: compaction.compactor,
        lane,
        compose: (text) => composeMessage(text, [], count),
        toolNames: () =>
          toolbox.offer(models.choose(model).modelLimits, window).definitions.map(({ name }) => name),
        imageUrl: ({ id, mediaType }) =>
          `data:${mediaType};base64,${Buffer.from(store.attachments.original(id) ?? []).toString('base64')}`,
      }
    }),

    stats: ({ conversationId }) => store.folds.metricsOf(store.conversations.get(conversationId).id),

    forgetLimits({ conversationId }) {
      const { modelLimits, writer } = models.choose(
        conversations.get(conversationId).transcript.conversation.model,
      )
      modelLimits.forget()
      writer?.modelLimits.forget()
      for (const conversation of conversations.all()) conversation.changed()
    },
  }
}
