import { compactNow } from '../compaction/compact-now.ts'
import { useOffers, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'

interface SlashCommand {
  name: string
  argument: string
  purpose: string
  run(argument: string): Promise<void>
}

/** The commands that the draft could become, and the one that it is. Any other text with a slash is a message. */
export function useSlashCommands(
  conversationId: string,
  draft: string,
): { hints: SlashCommand[]; commandFor: () => (() => Promise<void>) | undefined } {
  const { store, onOpenSide } = useChat()
  const offers = useOffers()
  const inSide = useThread(conversationId, (thread) => !!thread.conversation.side)

  const commands: SlashCommand[] = [
    {
      name: '/compact',
      argument: '[focus]',
      purpose: 'Fold older turns into a summary',
      run: (focus) => compactNow(store, conversationId, focus || undefined),
    },
  ]
  if (onOpenSide && !inSide && offers('startSide')) {
    commands.push({
      name: '/side',
      argument: 'question',
      purpose: 'Ask in a side conversation',
      async run(question) {
        const side = await store.call('startSide', { conversationId })
        try {
          if (question) await store.send(side.id, question)
        } catch (error) {
          // The command returns to the box, and another try would make another side conversation.
          await store.call('deleteConversation', { conversationId: side.id })
          throw error
        }
        onOpenSide(side.id)
      },
    })
  }

  function commandFor(): (() => Promise<void>) | undefined {
    const [, name = '', argument = ''] = /^\s*(\/\w+)(?:\s([^]*))?$/.exec(draft) ?? []
    const command = commands.find((each) => each.name === name.toLowerCase())
    if (!command) return undefined
    return async () => {
      store.setDraft(conversationId, '')
      try {
        await command.run(argument.trim())
      } catch (error) {
        if (argument && !store.getState().threads[conversationId]?.draft)
          store.setDraft(conversationId, draft)
        throw error
      }
    }
  }

  return {
    hints: draft.startsWith('/') ? commands.filter(({ name }) => name.startsWith(draft)) : [],
    commandFor,
  }
}
