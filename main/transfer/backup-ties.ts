import { randomUUID } from 'node:crypto'
import type { ArchivedConversation } from '../../src/formats/archive.ts'
import { endOf } from '../../src/history/ranges.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import type { Staging } from './staging.ts'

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

/** A conversation that is here keeps its link, and goes back into its project only if that is being restored too. */
export function stageTies(
  id: string,
  { projectId, continuedFrom }: Ties,
  isHere: boolean,
  staging: Staging,
): void {
  if (continuedFrom && !isHere) staging.onPublish(id, () => restoreLink(id, continuedFrom, staging))
  if (projectId && !(isHere && staging.store.projects.find(projectId))) staging.putInProject(id, projectId)
}

/**
 * Branches and checkpoints get new ids in a restore. So a link names the place that a conversation was continued from
 * by its last item, and holds the summary itself, without the chain before it.
 */
function linkOf(store: Store, { continuedFrom }: StoredConversation): Link | undefined {
  if (!continuedFrom || !store.conversations.find(continuedFrom.conversationId)) return undefined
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
  const links = { previousId: undefined, firstQuickId, firstOutageId: undefined, foldedWorks: undefined }
  return { ...checkpoint, ...links, id, sources: checkpoint.folded }
}
