import { PleatError } from '../../src/failures/failure.ts'
import type { CommandContext } from '../conversation/open-conversations.ts'
import type { StoredConversation } from '../storage/conversations.ts'

/** Moves all of them or none, with their side conversations. A `projectId` of null is outside any project. */
export function moveConversations(
  context: CommandContext,
  ids: readonly string[],
  projectId: string | null,
): void {
  const { store, conversations } = context
  const moved = store.conversations.withSides(ids)
  const byId = new Map(moved.map((conversation) => [conversation.id, conversation]))
  if (ids.some((id) => byId.get(id)?.hidden ?? !byId.has(id))) throw new PleatError('not-found')
  if (moved.some(({ side }) => side && !byId.has(side.parentId)))
    throw new PleatError('invalid-input', 'A side conversation moves with its main conversation.')

  // Moving one of two continued conversations out of the project that they shared parts them (J3).
  const left = new Set(moved.flatMap((conversation) => conversation.projectId ?? []))
  const parted = [...left]
    .flatMap((id) => (id === projectId ? [] : store.conversations.continuedWithin(id)))
    .filter(({ id, sourceId }) => byId.has(id) !== byId.has(sourceId))
  const idsOf = (some: readonly { id: string }[]): string[] => some.map(({ id }) => id)
  store.transaction(() => {
    conversations.updateAll(idsOf(parted), { continuedFrom: null })
    const unmarked = moved.filter(({ heldLocally, sourceKey }) => heldLocally === undefined && !sourceKey)
    const local = new Set(idsOf(mayBeLocal(context, unmarked)))
    conversations.updateAll([...local], { projectId, heldLocally: true })
    conversations.updateAll(
      idsOf(moved).filter((id) => !local.has(id)),
      { projectId },
    )
  })
}

/** A conversation that does not record where its replies came from counts as local, unless its hosted model wrote the last. */
function mayBeLocal({ store, models }: CommandContext, unmarked: StoredConversation[]): StoredConversation[] {
  const writers = store.conversations.lastWriters(unmarked.map(({ id }) => id))
  const byModel = Map.groupBy(unmarked, ({ model }) => JSON.stringify(model))
  return [...byModel.values()].flatMap((group) => {
    const { chat } = models.choose(group[0]!.model)
    return group.filter(({ id }) => writers.has(id) && (writers.get(id) !== chat?.name || chat?.local))
  })
}
