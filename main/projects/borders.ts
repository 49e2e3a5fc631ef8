import type { Models } from '../models/models.ts'
import type { Continuation, StoredConversation } from '../storage/conversations.ts'
import type { Projects } from './stored-projects.ts'
import type { Store } from '../storage/store.ts'

/** The one place that decides which conversation may be sent text from which (J1). */
export class Borders {
  readonly #conversations: Store['conversations']
  readonly #projects: Projects
  readonly #models: Pick<Models, 'choose'>

  constructor(conversations: Store['conversations'], projects: Projects, models: Pick<Models, 'choose'>) {
    this.#conversations = conversations
    this.#projects = projects
    this.#models = models
  }

  mayRead(asker: StoredConversation, source: StoredConversation): boolean {
    if (asker.id === source.id) return true
    if (source.heldLocally && this.withholdsLocal(asker)) return false
    if (asker.projectId !== undefined && asker.projectId === source.projectId) return true
    return this.predecessors(asker).some(({ source: { id } }) => id === source.id)
  }

  /** Whether conversations that were held with a local model are kept from this one, as it sends to a hosted model. */
  withholdsLocal({ projectId, model }: StoredConversation): boolean {
    if (this.#projects.find(projectId)?.shareLocal !== false) return false
    const { chat, writer } = this.#models.choose(model)
    return [chat, writer?.modelLimits.profile].some((profile) => profile && !profile.local)
  }

  /** The conversations that this one was continued from and may still read, nearest first. */
  predecessors(asker: StoredConversation): { link: Continuation; source: StoredConversation }[] {
    const chain: { link: Continuation; source: StoredConversation }[] = []
    for (let link = asker.continuedFrom; link; link = chain.at(-1)!.source.continuedFrom) {
      const source = this.#conversations.find(link.conversationId)
      // Only a backup that someone edited can hold a loop.
      if (!source || chain.some((known) => known.source.id === source.id)) break
      if (source.heldLocally && this.withholdsLocal(asker)) break
      chain.push({ link, source })
    }
    return chain
  }
}
