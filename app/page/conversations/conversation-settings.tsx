import { Dialog, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { Field, Form } from '../form.tsx'
import { closeDialog } from '../view.ts'

export function ConversationSettings({ conversation }: { conversation: Conversation }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()

  async function save(field: (name: string) => string): Promise<void> {
    // Only what was changed: an automatic title may have arrived meanwhile.
    const changed = (name: 'title' | 'systemPrompt'): string | undefined =>
      field(name) === conversation[name].trim() ? undefined : field(name)
    await store.call('updateConversation', {
      conversationId: conversation.id,
      title: changed('title'),
      systemPrompt: changed('systemPrompt'),
      window: Number(field('window')) || null,
    })
    closeDialog()
  }

  return (
    <Dialog title="Conversation" onClose={closeDialog}>
      <Form onSubmit={(field) => run(() => save(field))}>
        <Field label="Title" name="title" data-autofocus maxLength={2000} defaultValue={conversation.title} />
        <label className="pleat-field">
          System prompt
          <textarea
            className="pleat-input"
            name="systemPrompt"
            placeholder="Instructions that go with every request"
            defaultValue={conversation.systemPrompt}
          />
        </label>
        <Field
          label="Window cap, in tokens"
          name="window"
          type="number"
          min={512}
          placeholder="The model's whole window"
          hint="A smaller window compacts sooner and costs less per reply."
          defaultValue={conversation.window}
        />
        <FailureNotice failure={failure} />
        <div className="pleat-buttons" data-end>
          <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
            Save
          </button>
        </div>
      </Form>
    </Dialog>
  )
}
