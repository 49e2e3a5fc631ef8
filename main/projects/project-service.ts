import type { Project, Workspace } from '../../src/protocol/projects.ts'
import { attachmentView } from '../../src/protocol/item-view.ts'
import type { Events } from '../../src/rpc/events.ts'
import type { Erasure } from '../conversation/erasure.ts'
import type { OpenConversations } from '../conversation/open-conversations.ts'
import { type Projects, type StoredProject, storedProject } from './stored-projects.ts'
import type { Store } from '../storage/store.ts'
import type { Borders } from './borders.ts'
import { filesOf } from './files.ts'
import type { Surroundings } from './surroundings.ts'

export interface ProjectParts {
  store: Store
  events: Events
  projects: Projects
  borders: Borders
  surroundings: Surroundings
  conversations: OpenConversations
  erasure: Erasure
}

/** Keeps what is stored and shown in step with who may read whom (J3). */
export class ProjectService {
  readonly #parts: ProjectParts

  constructor(parts: ProjectParts) {
    this.#parts = parts
  }

  workspace(): Workspace {
    const { projects, surroundings } = this.#parts
    return {
      projects: projects.all().map((project) => this.view(project)),
      instructions: surroundings.instructions,
    }
  }

  view(project: StoredProject): Project {
    const { filesId: _filesId, pins, ...fields } = project
    return {
      ...fields,
      pins: pins.map(({ source, ...pin }) => ({
        ...pin,
        conversationId: source?.conversationId,
        seq: source?.seq,
      })),
      files: filesOf(this.#parts.store, project).map(({ file }) => attachmentView(file)),
    }
  }

  /** Call after a change to the projects themselves. */
  changed(): void {
    this.enforceBorders()
    this.#announce()
  }

  /** Call after a move, a deletion or a change of model. It erases the stored quotations that may no longer cross. */
  enforceBorders(): void {
    const { store, surroundings, conversations } = this.#parts
    surroundings.forget()
    if (!store.db.readOnly) {
      this.#eraseForbiddenCopies()
      this.#dropOrphanedPins()
    }
    for (const conversation of conversations.all()) {
      conversation.othersChanged()
      conversation.changed()
    }
  }

  /** Takes from a backup what is not here, before its conversations show. A backup is not trusted to let local text out. */
  restore({
    settings,
    projects: restored,
  }: {
    settings: Record<string, unknown>
    projects: readonly unknown[]
  }): void {
    const { store, projects, surroundings } = this.#parts
    if (!surroundings.instructions && typeof settings.instructions === 'string')
      surroundings.setInstructions(settings.instructions)
    for (const project of restored.flatMap((data) => storedProject.safeParse(data).data ?? [])) {
      const files = store.conversations.find(project.filesId)
      const hasOwnFiles = !files || store.conversations.isStaged(files.id)
      if (!projects.find(project.id) && hasOwnFiles) projects.save({ ...project, shareLocal: false })
    }
  }

  #announce(): void {
    this.#parts.events.toApp({ type: 'workspace', ...this.workspace() })
  }

  #eraseForbiddenCopies(): void {
    const { store, projects, borders, erasure } = this.#parts
    const copies = projects.quotedConversationIds().flatMap((sourceId) => {
      const source = store.conversations.find(sourceId)
      return store.items
        .copiesOf({ conversationIds: [sourceId] })
        .filter((copy) =>
          erasure
            .holdersOf([copy])
            .some((id) => !source || !borders.mayRead(store.conversations.get(id), source)),
        )
    })
    if (copies.length > 0) erasure.erase({ copies })
  }

  #dropOrphanedPins(): void {
    const { store, projects } = this.#parts
    for (const project of projects.all()) {
      const pins = project.pins.filter(({ source }) => {
        // A restore has stored the project, and not yet put its conversations in it.
        if (!source || store.conversations.isStaged(source.conversationId)) return true
        const conversation = store.conversations.find(source.conversationId)
        if (conversation?.projectId !== project.id) return false
        return store.branches.of(conversation.id).some(({ id }) => {
          const [item] = store.branches.history(id).read(source.seq, source.seq + 1)
          return item?.id === source.itemId && item.role !== 'erased'
        })
      })
      if (pins.length === project.pins.length) continue
      projects.save({ ...project, pins })
      this.#announce()
    }
  }
}
