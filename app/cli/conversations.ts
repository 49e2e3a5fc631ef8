import { type Conversation, PleatError, type ThreadSnapshot } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'

export async function allConversations(service: Service, archived: boolean): Promise<Conversation[]> {
  const all: Conversation[] = []
  let after: string | undefined
  do {
    const page = await service.call('listConversations', { archived, after })
    all.push(...page.conversations)
    after = page.next
  } while (after)
  return all
}

const SHORTEST_PREFIX = 4

/** Opens the conversation with this id, or the only one whose id starts so. */
export async function openConversation(
  service: Service,
  id: string,
  missing?: string,
): Promise<ThreadSnapshot> {
  try {
    return await service.call('open', { conversationId: id })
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
  return service.call('open', { conversationId: match.id })
}
