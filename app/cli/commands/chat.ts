import { createInterface } from 'node:readline'
import { PleatError } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import { converse } from '../chat/converse.ts'
import { runTurn } from '../chat/turn.ts'
import { conversationIdOf } from '../conversations.ts'
import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { inProject, type ProjectFlags } from '../projects.ts'
import { explain, fail, note } from '../terminal.ts'

export function run(id: string | undefined, flags: Flags & ProjectFlags): Promise<void> {
  return withService('write', flags, async (service) => {
    let conversationId = id === undefined ? undefined : await conversationIdOf(service, id)
    const known = conversationId ? (await service.call('open', { conversationId })).conversation : undefined
    const { settings } = await service.call('hello', {})
    if (!(settings.hostModel ?? known?.model ?? settings.defaultModel)) throw new PleatError('no-model')
    if (known && flags.project) {
      await inProject(service, flags.project, (projectId) =>
        service.call('moveConversations', { conversationIds: [known.id], projectId: projectId! }),
      )
    }

    /** A new conversation is made for its first message, so that leaving at once leaves nothing behind. */
    async function conversation(): Promise<string> {
      if (conversationId) return conversationId
      conversationId = (
        await inProject(service, flags.project, (projectId) =>
          service.call('createConversation', { projectId }),
        )
      ).id
      note(`Conversation ${conversationId}`)
      return conversationId
    }

    await (process.stdin.isTTY ? converse(service, conversation) : answerLines(service, conversation))
  })
}

async function answerLines(service: Service, conversation: () => Promise<string>): Promise<void> {
  let number = 0
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    const text = ++number === 1 ? line.replace(/^\uFEFF/, '') : line
    if (!text.trim()) continue
    // Nobody is there to ask, and the next line of a script is no approval.
    const failure = await runTurn(service, await conversation(), { text, approve: async () => 'deny' })
    if (failure) fail(`line ${number}: ${explain(failure)}`)
  }
}
