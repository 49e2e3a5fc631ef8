import { PleatError } from '../../src/failures/failure.ts'
import { newestFirst } from '../../src/history/turns.ts'
import type { OpenConversations } from '../conversation/open-conversations.ts'
import type { Models } from '../models/models.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'

interface MoveParts {
  store: Store
  conversations: OpenConversations
  models: Pick<Models, 'choose'>
}

/** Moves all of them or none, with their side conversations. Without `projectId`, out of any project. */
export function moveConversations(
  parts: MoveParts,
  ids: readonly string[],
  projectId: string | undefined,
): void {
  const { store, conversations } = parts
  const named = new Set(ids)
  const moved = [...named].flatMap((id) => {
    const conversation = store.conversations.get(id)
    if (conversation.hidden) throw new PleatError('not-found')
    if (!conversation.side) return [conversation, ...store.conversations.sidesOf(id)]
    if (named.has(conversation.side.parentId)) return []
    throw new PleatError('invalid-input', 'A side conversation moves with its main conversation.')
  })
  const movedIds = new Set(moved.map(({ id }) => id))
  const left = new Set(
    moved.flatMap((conversation) => conversation.projectId ?? []).filter((id) => id !== projectId),
  )

  store.transaction(() => {
    for (const member of [...left].flatMap((id) => store.conversations.inProject(id))) {
      const source = member.continuedFrom && store.conversations.find(member.continuedFrom.conversationId)
      // Moving one of the two out of the project that they shared parts them (J3).
      if (
        source &&
        source.projectId === member.projectId &&
        movedIds.has(member.id) !== movedIds.has(source.id)
      )
        conversations.update(member.id, { continuedFrom: undefined })
    }
    for (const conversation of moved)
      conversations.update(conversation.id, {
        projectId,
        heldLocally: conversation.heldLocally ?? mayBeLocal(parts, conversation),
      })
  })
}

/** A conversation that does not record where its replies came from counts as local, unless its hosted model wrote the last. */
function mayBeLocal(
  { store, models }: MoveParts,
  { branchId, model, sourceKey }: StoredConversation,
): boolean {
  if (sourceKey !== undefined) return false
  const history = store.branches.history(branchId)
  const writer = newestFirst(history, [{ from: 0, to: history.length }]).find(
    (item) => item.role === 'assistant',
  )?.model
  const { chat } = models.choose(model)
  return writer !== undefined && (writer !== chat?.name || Boolean(chat.local))
}
