import { randomUUID } from 'node:crypto'
import { PleatError } from '../../src/failures/failure.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { Attachment } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Placed } from '../storage/item-key.ts'
import type { StoredProject } from '../storage/projects.ts'
import type { Store } from '../storage/store.ts'

const MOST_FILES = 200

/** A project's files, each with the message of its hidden conversation that holds it. */
export function filesOf(store: Store, { filesId }: StoredProject): (Placed & { file: Attachment })[] {
  const branchId = store.conversations.find(filesId)?.branchId
  if (branchId === undefined) return []
  const history = store.branches.history(branchId)
  return history
    .read(0, history.length)
    .flatMap((item) =>
      item.role === 'user' && item.attachments?.[0] ? [{ branchId, item, file: item.attachments[0] }] : [],
    )
}

/** Adds all of them or none. */
export function addFiles(
  store: Store,
  project: StoredProject,
  attachmentIds: readonly string[],
  count: TokenCounter,
): void {
  const present = new Set(filesOf(store, project).map(({ file }) => file.id))
  const added = new Set(attachmentIds.filter((id) => !present.has(id)))
  if (present.size + added.size > MOST_FILES)
    throw new PleatError('over-limit', `A project takes at most ${MOST_FILES} files.`)
  store.transaction(() => {
    const { branchId } =
      store.conversations.find(project.filesId) ??
      store.conversations.create({
        id: project.filesId,
        title: 'Project files',
        projectId: project.id,
        hidden: true,
      })
    for (const id of added) {
      const file = store.attachments.get(id)
      if (!file) throw new PleatError('not-found', 'Attach the file again.')
      if (file.kind !== 'text')
        throw new PleatError(
          'invalid-input',
          `${file.name} is an image. A project takes files that hold text.`,
        )
      const message = {
        role: 'user' as const,
        text: '',
        attachments: [file],
        createdAt: new Date().toISOString(),
      }
      store.branches
        .history(branchId)
        .append({ ...message, id: randomUUID(), tokens: countMessage(message, count) })
    }
  })
}
