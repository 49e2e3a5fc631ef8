import { erase, holdersOf } from '../conversation/erasure.ts'
import type { CommandContext } from '../conversation/open-conversations.ts'
import type { Placed } from '../storage/item-key.ts'
import type { StoredProject } from '../storage/projects.ts'
import type { Store } from '../storage/store.ts'
import { mayRead } from './borders.ts'
import type { Surroundings } from './surroundings.ts'
import { workspaceOf } from './workspace.ts'

/** Keeps what is stored and shown in step with who may read whom (J3). */
export function enforceBorders(context: CommandContext, surroundings: Surroundings): void {
  const { store, events, conversations } = context
  surroundings.forget()
  if (!store.db.readOnly) {
    const copies = forbiddenCopies(context)
    if (copies.length > 0) erase(context, { copies })
    for (const project of store.projects.all()) {
      const pins = project.pins.filter((pin) => hasSource(store, project, pin))
      if (pins.length === project.pins.length) continue
      store.projects.save({ ...project, pins })
      events.toApp({ type: 'workspace', ...workspaceOf(store) })
    }
  }
  conversations.refreshTitles()
  for (const conversation of conversations.all()) conversation.changed()
}

/** Results of the history tools that quote a conversation which their own may no longer read. */
function forbiddenCopies(context: CommandContext): Placed[] {
  const { store } = context
  return store.projects.quotedConversationIds().flatMap((sourceId) => {
    const source = store.conversations.find(sourceId)
    const mayKeep = (id: string): boolean => !!source && mayRead(context, store.conversations.get(id), source)
    const copies = store.items.copiesOf({ conversationIds: [sourceId] })
    return copies.filter((copy) => !holdersOf(store, [copy]).every(mayKeep))
  })
}

function hasSource(store: Store, project: StoredProject, { source }: StoredProject['pins'][number]): boolean {
  // A restore stores the project before it puts the conversations in it.
  if (!source || store.conversations.isStaged(source.conversationId)) return true
  if (store.conversations.find(source.conversationId)?.projectId !== project.id) return false
  return store.branches.of(source.conversationId).some(({ id }) => {
    const [item] = store.branches.history(id).read(source.seq, source.seq + 1)
    return item?.id === source.itemId && item.role !== 'erased'
  })
}
