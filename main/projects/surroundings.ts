import { LRUCache } from 'lru-cache'
import type { RequestInputs } from '../../src/context/request-context.ts'
import type { StoredInputs } from '../compaction/compaction-service.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import { type BorderContext, predecessorsOf, withholdsLocal } from './borders.ts'
import { handoffOf } from './handoff.ts'
import { JoinedConversations, type Source } from './other-conversations.ts'
import { projectText } from './project-text.ts'
import { instructionsOf } from './workspace.ts'

/** The share of the window that continued conversations may take. */
const HANDOFF_SHARE = 0.25

type Member = Source & { heldLocally?: boolean }

interface Added {
  others?: Pick<RequestInputs, 'project' | 'carried' | 'carriedRules'>
  instructions: string[]
  /** The ids of the project and of the conversations that it continues. */
  drawsOn: string[]
}

/** What a conversation's requests get from beyond it: instructions, a project's pins, and other conversations. */
export class Surroundings {
  readonly #context: BorderContext
  /** Each project's conversations, by id. */
  readonly #members = new Map<string, Map<string, Member>>()
  /** By the conversation that asks. */
  readonly #added = new LRUCache<string, Added & { key: string }>({ max: 64 })

  constructor(context: BorderContext) {
    this.#context = context
  }

  /** `inputs` with what lies around the conversation. Its system prompt is the host's alone. */
  addTo(inputs: StoredInputs, asker: StoredConversation): RequestInputs {
    const { history, modelLimits, writer } = inputs
    const { window } = modelLimits.current(asker.window)
    const key = [history.branchId, window, modelLimits.profile.key, writer?.modelLimits.profile.key].join()
    let added = this.#added.get(asker.id)
    if (added?.key !== key)
      this.#added.set(asker.id, (added = { key, ...this.#gather(inputs, asker, window) }))
    const prompts = [inputs.systemPrompt, ...added.instructions, asker.systemPrompt]
    return { ...inputs, ...added.others, systemPrompt: prompts.filter(Boolean).join('\n\n') }
  }

  /** Call when a conversation's record, items or pins have changed. */
  touched({ id, projectId, side, branchId, updatedAt, heldLocally }: StoredConversation): void {
    const joinedId = side ? undefined : projectId
    const members = joinedId === undefined ? undefined : this.#members.get(joinedId)
    members?.set(id, {
      conversationId: id,
      updatedAt,
      segments: segmentsOf(this.#context.store, branchId),
      heldLocally,
    })
    for (const [askerId, { drawsOn }] of Array.from(this.#added.entries()))
      if (askerId !== id && drawsOn.some((source) => source === id || source === joinedId))
        this.#added.delete(askerId)
  }

  /** Call when projects, their members or the settings have changed, or something was deleted. */
  forget(): void {
    this.#members.clear()
    this.#added.clear()
  }

  #gather(inputs: StoredInputs, asker: StoredConversation, window: number): Added {
    const { store } = this.#context
    const project = store.projects.find(asker.projectId)
    const predecessors = predecessorsOf(this.#context, asker)
    const instructions = [instructionsOf(store), project?.instructions ?? '']
    if (!project && predecessors.length === 0) return { instructions, drawsOn: [] }

    const isWithheld = withholdsLocal(this.#context, asker)
    const members = [...(project ? this.#membersOf(project.id).values() : [])]
    const sources = [
      ...members.filter(
        (member) => member.conversationId !== asker.id && !(member.heldLocally && isWithheld),
      ),
      ...predecessors.map(({ link, source }) => ({
        conversationId: source.id,
        updatedAt: source.updatedAt,
        segments: segmentsOf(store, link.branchId, link.end),
      })),
    ]
    const handoff = handoffOf(store, predecessors, inputs, window * HANDOFF_SHARE)
    const carried = [project && projectText(this.#context, project, asker), handoff.text]
    const pinned = (project?.pins ?? []).flatMap(({ speaker, text }) => (speaker === 'user' ? text : []))
    return {
      instructions,
      drawsOn: [...(project ? [project.id] : []), ...predecessors.map(({ source }) => source.id)],
      others: {
        project: new JoinedConversations(store, sources, inputs.history.segments),
        carried: carried.filter(Boolean).join('\n\n') || undefined,
        carriedRules: [...pinned, ...handoff.rules],
      },
    }
  }

  #membersOf(projectId: string): Map<string, Member> {
    const { store } = this.#context
    let members = this.#members.get(projectId)
    if (members) return members
    this.#members.set(projectId, (members = new Map()))
    const listed = store.conversations.inProject(projectId)
    for (const [conversationId, updatedAt, isLocal, branchId, fork, length] of listed) {
      // Most conversations never branch, and then need no query of their own.
      const segments = fork === 0 ? [{ branchId, from: 0, to: length ?? 0 }] : segmentsOf(store, branchId)
      members.set(conversationId, { conversationId, updatedAt, segments, heldLocally: isLocal === 1 })
    }
    return members
  }
}

function segmentsOf(store: Store, branchId: number, end = Infinity): Source['segments'] {
  const { segments, length } = store.branches.history(branchId)
  return segments.map((segment) => ({ ...segment, to: Math.min(segment.to, length, end) }))
}
