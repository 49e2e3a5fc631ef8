import { LRUCache } from 'lru-cache'
import type { RequestInputs } from '../../src/context/request-context.ts'
import { frame, frameQuotes } from '../../src/text/frame.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Projects, StoredProject } from './stored-projects.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'
import type { Borders } from './borders.ts'
import { filesOf } from './files.ts'
import { handoffText } from './handoff.ts'
import { JoinedConversations, type Source } from './other-conversations.ts'

const INSTRUCTIONS = 'instructions'
/** The share of the window that continued conversations may take. */
const HANDOFF_SHARE = 0.25

interface Member extends Source {
  heldLocally?: boolean
}

type Added = Pick<RequestInputs, 'project' | 'carried'> & {
  instructions: string[]
  /** The ids of the project and of the conversations that it continues. */
  drawsOn: string[]
}

/** What a conversation's requests get from beyond it: instructions, a project's pins, and other conversations. */
export class Surroundings {
  readonly #store: Store
  readonly #projects: Projects
  readonly #borders: Borders
  /** Each project's conversations. One that has changed is undefined until it is needed again. */
  readonly #members = new Map<string, Map<string, Member | undefined>>()
  /** By the conversation that asks. */
  readonly #added = new LRUCache<string, { key: string; added: Added }>({ max: 64 })

  constructor(store: Store, projects: Projects, borders: Borders) {
    this.#store = store
    this.#projects = projects
    this.#borders = borders
  }

  get instructions(): string {
    return (this.#store.settings.get(INSTRUCTIONS) as string | undefined) ?? ''
  }

  setInstructions(text: string): void {
    this.#store.settings.set(INSTRUCTIONS, text.trim() ? text : undefined)
    this.forget()
  }

  /** `inputs` with what lies around the conversation. Its system prompt is the host's alone. */
  addTo(inputs: RequestInputs & { history: SqliteHistory }, asker: StoredConversation): RequestInputs {
    const { window } = inputs.modelLimits.current(asker.window)
    const key = [
      asker.branchId,
      window,
      inputs.modelLimits.profile.key,
      inputs.writer?.modelLimits.profile.key,
    ].join()
    let known = this.#added.get(asker.id)
    if (known?.key !== key)
      this.#added.set(asker.id, (known = { key, added: this.#gather(inputs, asker, window) }))
    const { instructions, project, carried } = known.added
    const prompts = [inputs.systemPrompt, ...instructions, asker.systemPrompt]
    return { ...inputs, project, carried, systemPrompt: prompts.filter(Boolean).join('\n\n') }
  }

  /** Call when a conversation's record, items or pins have changed. */
  touched({ id, projectId, side }: StoredConversation): void {
    const joinedId = side ? undefined : projectId
    if (joinedId !== undefined) this.#members.get(joinedId)?.set(id, undefined)
    for (const [askerId, { added }] of Array.from(this.#added.entries()))
      if (askerId !== id && added.drawsOn.some((source) => source === id || source === joinedId))
        this.#added.delete(askerId)
  }

  /** Call when projects, their members or the settings have changed, or something was deleted. */
  forget(): void {
    this.#members.clear()
    this.#added.clear()
  }

  #gather(
    inputs: RequestInputs & { history: SqliteHistory },
    asker: StoredConversation,
    window: number,
  ): Added {
    const project = this.#projects.find(asker.projectId)
    const predecessors = this.#borders.predecessors(asker)
    const instructions = [this.instructions, project?.instructions ?? '']
    if (!project && predecessors.length === 0) return { instructions, drawsOn: [] }

    const withholdsLocal = this.#borders.withholdsLocal(asker)
    const sources = [
      ...(project ? this.#membersOf(project, asker.id) : []).filter(
        ({ heldLocally }) => !(heldLocally && withholdsLocal),
      ),
      ...predecessors.map(({ link, source }) => this.#sourceOf(source, link.branchId, link.end)),
    ]
    const carried = [
      project && this.#projectText(project),
      handoffText(this.#store, predecessors, inputs, window * HANDOFF_SHARE),
    ]
    return {
      instructions,
      drawsOn: [...(project ? [project.id] : []), ...predecessors.map(({ source }) => source.id)],
      project: new JoinedConversations(this.#store, sources, inputs.history.segments),
      carried: carried.filter(Boolean).join('\n\n') || undefined,
    }
  }

  #membersOf({ id: projectId }: StoredProject, askerId: string): Member[] {
    const { conversations } = this.#store
    let members = this.#members.get(projectId)
    if (!members) {
      const listed = conversations.inProject(projectId).filter(({ side }) => !side)
      this.#members.set(
        projectId,
        (members = new Map(listed.map((member) => [member.id, this.#sourceOf(member)]))),
      )
    }
    const others: Member[] = []
    for (const [id, known] of members) {
      if (id === askerId) continue
      const member = known ?? this.#sourceOf(conversations.get(id))
      if (!known) members.set(id, member)
      others.push(member)
    }
    return others
  }

  #sourceOf(
    { id, title, hidden, heldLocally, branchId: shownId }: StoredConversation,
    branchId = shownId,
    end = Infinity,
  ): Member {
    const history = this.#store.branches.history(branchId)
    const length = Math.min(end, history.length)
    const segments = history.segments.map((segment) => ({ ...segment, to: Math.min(segment.to, length) }))
    return { conversationId: id, title, isFile: hidden ?? false, heldLocally, segments }
  }

  #projectText(project: StoredProject): string {
    const name = `the project ${JSON.stringify(project.name)}`
    const pins = [...Map.groupBy(project.pins, ({ source }) => source?.conversationId)].map(
      ([sourceId, quotes]) => {
        const source =
          sourceId &&
          ` from the conversation ${JSON.stringify(this.#store.conversations.find(sourceId)?.title ?? '')}`
        return frameQuotes(
          'pinned',
          `Pinned to ${name}${source ?? ''}. The user's instructions here apply until changed.`,
          quotes,
        )
      },
    )
    const names = filesOf(this.#store, project).map(({ file }) => file.name)
    const files =
      names.length > 0
        ? [
            frame(
              'note',
              `The files of ${name}. What a message needs of them is quoted with it.`,
              names.join('\n'),
            ),
          ]
        : []
    return [...pins, ...files].join('\n\n')
  }
}
