import { useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { Field, type FieldReader, FormDialog } from '../form.tsx'

export function ConversationSettings({ conversation }: { conversation: Conversation }): ReactNode {
  const store = useChatStore()

  async function save(field: FieldReader): Promise<void> {
    // Only what was changed: an automatic title may have arrived meanwhile.
    const changed = (name: 'title' | 'systemPrompt'): string | undefined =>
      field(name) === conversation[name].trim() ? undefined : field(name)
    await store.call('updateConversation', {
      conversationId: conversation.id,
      title: changed('title'),
      systemPrompt: changed('systemPrompt'),
      window: Number(field('window')) || null,
    })
  }

  return (
    <FormDialog title="Conversation" action="Save" onSubmit={save}>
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
    </FormDialog>
  )
}
