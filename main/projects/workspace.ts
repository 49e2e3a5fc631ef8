import type { BackupSetup } from '../../src/formats/backup.ts'
import { attachmentView } from '../../src/protocol/item-view.ts'
import type { Project, Workspace } from '../../src/protocol/projects.ts'
import { type StoredProject, storedProject } from '../storage/projects.ts'
import type { Store } from '../storage/store.ts'
import { filesOf } from './files.ts'

/** The user's instructions for all conversations. */
export function instructionsOf(store: Store): string {
  return (store.settings.get('instructions') as string | undefined) ?? ''
}

export function saveInstructions(store: Store, text: string): void {
  store.settings.set('instructions', text.trim() ? text : undefined)
}

export function workspaceOf(store: Store): Workspace {
  const projects = store.projects.all().map((project) => projectView(store, project))
  return { projects, instructions: instructionsOf(store) }
}

export function projectView(store: Store, project: StoredProject): Project {
  const { filesId: _filesId, pins, ...fields } = project
  return {
    ...fields,
    pins: pins.map(({ source, ...pin }) => ({
      ...pin,
      conversationId: source?.conversationId,
      seq: source?.seq,
    })),
    files: filesOf(store, project).map(({ file }) => attachmentView(file)),
  }
}

/** Takes from a backup what is not here, before its conversations show. A backup is not trusted to let local text out. */
export function restoreWorkspace(store: Store, { settings, projects }: BackupSetup): void {
  if (!instructionsOf(store) && typeof settings.instructions === 'string')
    saveInstructions(store, settings.instructions)
  for (const project of projects.flatMap((data) => storedProject.safeParse(data).data ?? [])) {
    const files = store.conversations.find(project.filesId)
    const hasOwnFiles = !files || store.conversations.isStaged(files.id)
    if (!store.projects.find(project.id) && hasOwnFiles)
      store.projects.save({ ...project, shareLocal: false })
  }
}
