import { ConfirmDialog, useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Check, Field, FormDialog } from '../form.tsx'
import { closeDialog, showProject } from '../view.ts'

/** Renames a project or, without one, makes one. */
export function NameProjectDialog({ project }: { project?: Project }): ReactNode {
  const store = useChatStore()

  async function save(name: string): Promise<void> {
    if (project) await store.call('updateProject', { projectId: project.id, name })
    else showProject((await store.call('createProject', { name })).id)
  }

  return (
    <FormDialog
      title={project ? 'Rename the project' : 'New project'}
      action={project ? 'Save' : 'Create'}
      onSubmit={(field) => save(field('name'))}
    >
      <Field
        label="Name"
        name="name"
        data-autofocus
        required
        maxLength={200}
        defaultValue={project?.name}
        hint={
          project
            ? undefined
            : "A project's conversations can recall each other, and share instructions, pins and files."
        }
      />
    </FormDialog>
  )
}

const FATES = [
  ['keep', 'Keep its conversations, outside any project'],
  ['delete', 'Erase its conversations too, archived ones included'],
] as const

export function DeleteProjectDialog({ project }: { project: Project }): ReactNode {
  const store = useChatStore()
  const [conversations, setConversations] = useState<'keep' | 'delete'>('keep')
  return (
    <ConfirmDialog
      title="Delete this project?"
      action="Delete"
      onConfirm={() => store.call('deleteProject', { projectId: project.id, conversations })}
      onClose={closeDialog}
    >
      <p>The instructions, pins and files of “{project.name}” are erased for good.</p>
      {FATES.map(([fate, label]) => (
        <Check
          key={fate}
          type="radio"
          name="conversations"
          checked={conversations === fate}
          onChange={() => setConversations(fate)}
        >
          {label}
        </Check>
      ))}
    </ConfirmDialog>
  )
}
