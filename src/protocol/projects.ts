import * as z from 'zod/mini'
import type { Pin } from '../history/pin.ts'
import { LIMITS } from '../limits.ts'
import { id, position, text, thread, upTo } from './fields.ts'
import type { AttachmentView, Conversation } from './views.ts'

/** Text that every conversation of a project is sent word for word. */
export interface ProjectPin extends Pick<Pin, 'id' | 'text' | 'speaker' | 'createdAt'> {
  /** The message that it quotes, unless the user typed it for the project. */
  conversationId?: string
  seq?: number
}

/** A group of conversations that draw on each other, with its own instructions, pins and files. */
export interface Project {
  id: string
  name: string
  instructions: string
  /** Text from a conversation that was held with a local model may reach a hosted one. */
  shareLocal: boolean
  createdAt: string
  pins: ProjectPin[]
  files: AttachmentView[]
}

/** What applies beyond one conversation. */
export interface Workspace {
  /** By name. */
  projects: Project[]
  /** For all conversations. They come before a project's, and those before a conversation's own. */
  instructions: string
}

const project = { projectId: id }
const name = upTo(200)

export const projectCommands = {
  listProjects: z.strictObject({}),
  createProject: z.strictObject({ name }),
  updateProject: z.strictObject({
    ...project,
    name: z.optional(name),
    instructions: z.optional(text),
    shareLocal: z.optional(z.boolean()),
  }),
  deleteProject: z.strictObject({ ...project, conversations: z.enum(['keep', 'delete']) }),
  /** Null moves them out of any project. Side conversations go with their parents. */
  moveConversations: z.strictObject({
    conversationIds: z.array(id).check(z.maxLength(10_000)),
    projectId: z.nullable(id),
  }),
  /** Takes the results of `attach`. */
  addProjectFiles: z.strictObject({
    ...project,
    attachmentIds: z.array(id).check(z.maxLength(LIMITS.attachmentsPerMessage)),
  }),
  removeProjectFile: z.strictObject({ ...project, attachmentId: id }),
  /** Pins `text`, or else a message of one of the project's conversations, or a quotation from it. */
  pinToProject: z.strictObject({
    ...project,
    text: z.optional(text),
    conversationId: z.optional(id),
    seq: z.optional(position),
    itemId: z.optional(id),
    quote: z.optional(text),
  }),
  unpinFromProject: z.strictObject({ ...project, pinId: id }),
  setInstructions: z.strictObject({ text }),
  /** Starts a conversation from this one's summary, pins and works. `cancelCompaction` cancels the summary. */
  continueConversation: z.strictObject({ ...thread, jobId: z.optional(id) }),
}

export interface ProjectResults {
  listProjects: Project[]
  createProject: Project
  updateProject: Project
  continueConversation: Conversation
}
