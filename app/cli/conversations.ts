import { type Conversation, PleatError } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'

export async function allConversations(
  service: Service,
  archived: boolean,
  projectId?: string,
): Promise<Conversation[]> {
  const all: Conversation[] = []
  let after: string | undefined
  do {
    const page = await service.call('listConversations', { archived, after, projectId })
    all.push(...page.conversations)
    after = page.next
  } while (after)
  return all
}

const SHORTEST_PREFIX = 4

/** This id, or that of the only conversation whose id starts so. */
export async function conversationIdOf(service: Service, id: string, missing?: string): Promise<string> {
  try {
    // `open` would tell as well, but loads the tokenizer.
    await service.call('stats', { conversationId: id })
    return id
  } catch (error) {
    if (!(error instanceof PleatError && ['not-found', 'invalid-input'].includes(error.failure.code)))
      throw error
  }
  const all = [...(await allConversations(service, false)), ...(await allConversations(service, true))]
  const prefix = id.trim().toLowerCase()
  const [match, another] = all.filter(
    (each) => prefix.length >= SHORTEST_PREFIX && each.id.startsWith(prefix),
  )
  if (!match)
    throw new Error(`${missing ?? `No conversation has the id "${id}".`} \`pleat list\` shows the ids.`)
  if (another) throw new Error(`Several ids start with "${id}". Give more of it.`)
  return match.id
}
