import { randomUUID } from 'node:crypto'
import { PleatError } from '../../src/failures/failure.ts'
import { placePin } from '../../src/memory/pins/pinning.ts'
import type { CommandInput, Handlers } from '../../src/protocol/commands.ts'
import { messageAt } from '../../src/protocol/message-at.ts'
import type { Project, projectCommands as table } from '../../src/protocol/projects.ts'
import { erase } from '../conversation/erasure.ts'
import type { CommandContext } from '../conversation/open-conversations.ts'
import type { StoredProject } from '../storage/projects.ts'
import { continueConversation } from './continue-conversation.ts'
import { addFiles, filesOf } from './files.ts'
import { moveConversations } from './move-conversations.ts'
import { projectView, saveInstructions, workspaceOf } from './workspace.ts'

/** A project's pins go with every request of its conversations. */
const MOST_PINNED_LENGTH = 20_000

export function projectCommands(
  context: CommandContext,
): Handlers<keyof typeof table | 'createConversation'> {
  const { store, events, conversations, enforceBorders } = context
  const { projects } = store

  function get(projectId: string): StoredProject {
    const project = projects.find(projectId)
    if (!project) throw new PleatError('not-found', '(No project has that id.)')
    return project
  }

  function changed(): void {
    enforceBorders()
    events.toApp({ type: 'workspace', ...workspaceOf(store) })
  }

  function save(project: StoredProject): Project {
    store.transaction(() => projects.save(project))
    changed()
    return projectView(store, project)
  }

  function checkedName(given: string, ownId?: string): string {
    const name = given.replace(/\s+/g, ' ').trim()
    if (!name) throw new PleatError('invalid-input', 'A project needs a name.')
    const isTaken = projects
      .all()
      .some((other) => other.id !== ownId && other.name.toLowerCase() === name.toLowerCase())
    // A restore can bring a second project of one name.
    if (isTaken && name !== projects.find(ownId)?.name)
      throw new PleatError('invalid-input', 'Another project has that name.')
    return name
  }

  function pinFor(input: CommandInput<'pinToProject'>): StoredProject['pins'][number] {
    const { projectId, conversationId, seq, quote } = input
    if (input.text?.trim())
      return { id: randomUUID(), text: input.text, speaker: 'user', createdAt: new Date().toISOString() }
    if (conversationId === undefined || seq === undefined)
      throw new PleatError('invalid-input', 'Give the text or the message to pin.')
    const { transcript, compaction } = conversations.get(conversationId)
    if (transcript.conversation.projectId !== projectId)
      throw new PleatError('invalid-input', 'That conversation is not in the project.')
    const itemId = messageAt(transcript.history, { ...input, seq }).id
    const { id, text, speaker, createdAt } = placePin(compaction.compactor.context(), seq, quote).mark!
    return { id, text, speaker, createdAt, source: { conversationId, seq, itemId } }
  }

  return {
    listProjects: () => workspaceOf(store).projects,

    createConversation(fields) {
      if (fields.projectId !== undefined) get(fields.projectId)
      return conversations.create(fields)
    },

    createProject({ name }) {
      const empty = { instructions: '', shareLocal: false, pins: [], filesId: randomUUID() }
      return save({
        id: randomUUID(),
        name: checkedName(name),
        createdAt: new Date().toISOString(),
        ...empty,
      })
    },

    updateProject({ projectId, name, instructions, shareLocal }) {
      const project = get(projectId)
      return save({
        ...project,
        name: checkedName(name ?? project.name, projectId),
        instructions: instructions ?? project.instructions,
        shareLocal: shareLocal ?? project.shareLocal,
      })
    },

    async deleteProject({ projectId, conversations: fate }) {
      const { filesId } = get(projectId)
      const memberIds = (): string[] => store.conversations.inProject(projectId).map(([id]) => id)
      const doomed = store.conversations
        .withSides(fate === 'delete' ? memberIds() : [filesId])
        .map(({ id }) => id)
      await conversations.close(doomed, () =>
        store.transaction(() => {
          store.eraser.eraseConversations(doomed)
          moveConversations(context, memberIds(), null)
          projects.remove(projectId)
        }),
      )
      enforceBorders()
      events.toApp({ type: 'reset' })
    },

    moveConversations({ conversationIds, projectId }) {
      if (projectId !== null) get(projectId)
      moveConversations(context, conversationIds, projectId)
      enforceBorders()
      events.toApp({ type: 'reset' })
    },

    addProjectFiles({ projectId, attachmentIds }) {
      addFiles(store, get(projectId), attachmentIds, context.count)
      changed()
    },

    removeProjectFile({ projectId, attachmentId }) {
      const items = filesOf(store, get(projectId)).filter(({ file }) => file.id === attachmentId)
      if (items.length === 0) throw new PleatError('not-found')
      erase(context, { items })
      changed()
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
      saveInstructions(store, text)
      changed()
    },

    continueConversation: (input) => continueConversation(conversations, input),
  }
}
