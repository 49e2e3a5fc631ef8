import { randomUUID } from 'node:crypto'
import { PleatError } from '../../src/failures/failure.ts'
import { placePin } from '../../src/memory/pins/pinning.ts'
import type { CommandInput, Handlers } from '../../src/protocol/commands.ts'
import { messageAt } from '../../src/protocol/message-at.ts'
import type { projectCommands as table } from '../../src/protocol/projects.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Models } from '../models/models.ts'
import type { StoredProject } from './stored-projects.ts'
import { continueConversation } from './continue-conversation.ts'
import { addFiles, filesOf } from './files.ts'
import { moveConversations } from './move-conversations.ts'
import type { ProjectParts, ProjectService } from './project-service.ts'

/** A project's pins go with every request of its conversations. */
const MOST_PINNED_LENGTH = 20_000

export function projectCommands(
  service: ProjectService,
  parts: ProjectParts & { models: Models; count: TokenCounter },
): Handlers<keyof typeof table> {
  const { store, events, projects, conversations, erasure } = parts

  function get(projectId: string): StoredProject {
    const project = projects.find(projectId)
    if (!project) throw new PleatError('not-found', '(No project has that id.)')
    return project
  }

  function save(project: StoredProject): ReturnType<ProjectService['view']> {
    const name = project.name.replace(/\s+/g, ' ').trim()
    if (!name) throw new PleatError('invalid-input', 'A project needs a name.')
    const taken =
      name !== projects.find(project.id)?.name &&
      projects
        .all()
        .some((other) => other.id !== project.id && other.name.toLowerCase() === name.toLowerCase())
    if (taken) throw new PleatError('invalid-input', 'Another project has that name.')
    store.transaction(() => projects.save({ ...project, name }))
    service.changed()
    return service.view({ ...project, name })
  }

  function pinFor({
    projectId,
    text,
    conversationId,
    seq,
    itemId,
    quote,
  }: CommandInput<'pinToProject'>): StoredProject['pins'][number] {
    if (text?.trim()) return { id: randomUUID(), text, speaker: 'user', createdAt: new Date().toISOString() }
    if (conversationId === undefined || seq === undefined)
      throw new PleatError('invalid-input', 'Give the text or the message to pin.')
    const { transcript, compaction } = conversations.get(conversationId)
    if (transcript.conversation.projectId !== projectId)
      throw new PleatError('invalid-input', 'That conversation is not in the project.')
    const message = messageAt(transcript.history, { seq, itemId })
    const {
      id,
      text: quoted,
      speaker,
      createdAt,
    } = placePin(compaction.compactor.context(), seq, quote).mark!
    return { id, text: quoted, speaker, createdAt, source: { conversationId, seq, itemId: message.id } }
  }

  return {
    listProjects: () => service.workspace().projects,

    createProject: ({ name }) =>
      save({
        id: randomUUID(),
        name,
        instructions: '',
        shareLocal: false,
        createdAt: new Date().toISOString(),
        pins: [],
        filesId: randomUUID(),
      }),

    updateProject({ projectId, ...changes }) {
      const project = get(projectId)
      const {
        name = project.name,
        instructions = project.instructions,
        shareLocal = project.shareLocal,
      } = changes
      return save({ ...project, name, instructions, shareLocal })
    },

    async deleteProject({ projectId, conversations: fate }) {
      const { filesId } = get(projectId)
      const memberIds = (): string[] =>
        store.conversations.inProject(projectId).flatMap(({ id, hidden }) => (hidden ? [] : id))
      await conversations.close(fate === 'delete' ? [filesId, ...memberIds()] : [filesId], (ids) =>
        store.transaction(() => {
          store.eraser.eraseConversations(ids)
          moveConversations(parts, memberIds(), undefined)
          projects.remove(projectId)
        }),
      )
      service.enforceBorders()
      events.toApp({ type: 'reset' })
    },

    moveConversations({ conversationIds, projectId }) {
      if (projectId !== null) get(projectId)
      moveConversations(parts, conversationIds, projectId ?? undefined)
      service.enforceBorders()
      events.toApp({ type: 'reset' })
    },

    addProjectFiles({ projectId, attachmentIds }) {
      addFiles(store, get(projectId), attachmentIds, parts.count)
      service.changed()
    },

    removeProjectFile({ projectId, attachmentId }) {
      const items = filesOf(store, get(projectId)).filter(({ file }) => file.id === attachmentId)
      if (items.length === 0) throw new PleatError('not-found')
      erasure.erase({ items })
      service.changed()
    },

    pinToProject(input) {
      const project = get(input.projectId)
      const pin = pinFor(input)
      const pins = [...project.pins.filter(({ id }) => id !== pin.id), pin]
      if (pins.reduce((length, { text }) => length + text.length, 0) > MOST_PINNED_LENGTH)
        throw new PleatError(
          'over-limit',
          `A project's pins may hold ${MOST_PINNED_LENGTH} characters. Add longer text as a file.`,
        )
      save({ ...project, pins })
    },

    unpinFromProject({ projectId, pinId }) {
      const project = get(projectId)
      save({ ...project, pins: project.pins.filter(({ id }) => id !== pinId) })
    },

    setInstructions({ text }) {
      parts.surroundings.setInstructions(text)
      service.changed()
    },

    continueConversation: (input) => continueConversation(conversations, input),
  }
}
