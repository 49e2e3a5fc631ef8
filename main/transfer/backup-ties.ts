import { randomUUID } from 'node:crypto'
import { type Archive, type ArchivedConversation, soundWorks } from '../../src/formats/archive.ts'
import type { Item } from '../../src/history/item.ts'
import { endOf } from '../../src/history/ranges.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import type { Staged, Staging } from './staging.ts'

type Ties = NonNullable<ArchivedConversation['ties']>
type Link = NonNullable<Ties['continuedFrom']>

/** How a conversation stands to the rest of its folder. */
export function tiesOf(store: Store, conversation: StoredConversation): Ties {
  return {
    projectId: conversation.projectId,
    hidden: conversation.hidden,
    continuedFrom: linkOf(store, conversation),
  }
}

/** A conversation that is here gets back only the source and the project that are being restored too. */
export function stageTies(
  id: string,
  { projectId, continuedFrom }: Ties,
  isHere: boolean,
  staging: Staging,
): void {
  const { branches, conversations, projects } = staging.store
  const own = isHere ? conversations.get(id).continuedFrom : undefined
  if (continuedFrom && (!isHere || (own && !branches.holds(own))))
    staging.onPublish(id, () => restoreLink(id, continuedFrom, staging))
  if (projectId && !(isHere && projects.find(projectId))) staging.putInProject(id, projectId)
}

/** A project's files are one line of messages, with no versions to switch between. So those that it lacks join its end. */
export async function stageProjectFiles(
  { conversations, branches }: Archive,
  staging: Staging,
): Promise<Staged> {
  const { id } = conversations[0]!
  const { store } = staging
  const history = store.branches.history(store.conversations.get(id).branchId)
  const keyOf = (item: Item): string =>
    JSON.stringify(item.role === 'user' && item.attachments?.map(({ name, bytes }) => [name, bytes]))
  const isLacking = (item: Item): boolean =>
    item.role === 'user' && !history.read(0, history.length).map(keyOf).includes(keyOf(item))
  for (const item of branches.flatMap((branch) => branch.items).filter(isLacking)) {
    const append = (): unknown => isLacking(item) && history.append({ ...item, id: randomUUID() })
    await staging.addItem(item, () => staging.onPublish(id, append))
  }
  return { id, added: 0, outcome: 'duplicate' }
}

/**
 * Branches and checkpoints get new ids in a restore. So a link names the place that a conversation was continued from
 * by its last item, and holds the summary itself, without the chain before it.
 */
function linkOf(store: Store, { continuedFrom }: StoredConversation): Link | undefined {
  if (!continuedFrom || !store.branches.holds(continuedFrom)) return undefined
  const { conversationId, branchId, end, summaryId } = continuedFrom
  const history = store.branches.history(branchId)
  const summary = summaryId === undefined ? undefined : history.checkpoint(summaryId)
  const lastItemId = end > 0 ? history.read(end - 1, end)[0]?.id : undefined
  return {
    conversationId,
    end,
    lastItemId,
    summaryId,
    summary: summary && (alone(summary) as Link['summary']),
  }
}

function restoreLink(
  id: string,
  { conversationId: archivedId, end, lastItemId, summaryId, summary }: Link,
  staging: Staging,
): void {
  const { branches, conversations } = staging.store
  const conversationId = staging.restoredIds.get(archivedId)
  if (!conversationId) return
  const history = staging
    .branchesOf(conversationId)
    .map((branch) => branches.history(branch.id))
    .find((each) => end === 0 || (end <= each.length && each.read(end - 1, end)[0]?.id === lastItemId))
  if (!history) return
  const checkpoint =
    summary && endOf(summary.folded) <= end && summary.folded.length > 0
      ? alone(summary as Checkpoint)
      : undefined
  if (checkpoint) history.appendCheckpoint(checkpoint, history.revision, false)
  // An id that names nothing says that a deletion took the summary, and that a stand-in is due.
  conversations.update(id, {
    continuedFrom: {
      conversationId,
      branchId: history.branchId,
      end,
      summaryId: checkpoint?.id ?? (summaryId && randomUUID()),
    },
  })
}

function alone(checkpoint: Checkpoint): Checkpoint {
  const id = randomUUID()
  const firstQuickId = checkpoint.firstQuickId && id
  const links = { previousId: undefined, firstQuickId, firstOutageId: undefined }
  return { ...checkpoint, ...links, id, sources: checkpoint.folded, foldedWorks: soundWorks(checkpoint) }
}
