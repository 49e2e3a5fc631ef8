import { ConfirmDialog, Dialog, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Field, Form } from '../form.tsx'
import { closeDialog, showProject } from '../view.ts'

/** Renames a project or, without one, makes one. */
export function NameProjectDialog({ project }: { project?: Project }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()

  async function save(name: string): Promise<void> {
    if (!project) return showProject((await store.call('createProject', { name })).id)
    await store.call('updateProject', { projectId: project.id, name })
    closeDialog()
  }

  return (
    <Dialog title={project ? 'Rename the project' : 'New project'} onClose={closeDialog}>
      <Form onSubmit={(field) => run(() => save(field('name')))}>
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
        <FailureNotice failure={failure} />
        <div className="pleat-buttons" data-end>
          <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
            {project ? 'Save' : 'Create'}
          </button>
        </div>
      </Form>
    </Dialog>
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
        <label key={fate} className="pleat-check">
          <input
            type="radio"
            name="conversations"
            checked={conversations === fate}
            onChange={() => setConversations(fate)}
          />
          {label}
        </label>
      ))}
    </ConfirmDialog>
  )
}
