import { useChatStore } from 'pleat-chat/react'
import type { Conversation, ModelRef, Provider } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { Check, type FieldReader, FormDialog } from '../form.tsx'
import { enteredIn, ReplyFields } from './reply-fields.tsx'

interface ReplySettingsProps {
  conversation: Conversation
  /** The model that answers, if it is one of the user's. */
  model?: ModelRef
  defaults?: Provider['models'][number]
}

/** One conversation's temperature and reasoning effort. */
export function ReplySettings({ conversation, model, defaults }: ReplySettingsProps): ReactNode {
  const store = useChatStore()

  async function save(field: FieldReader): Promise<void> {
    const entered = enteredIn(field)
    if (model && field('asDefault')) {
      // A field that was left at its default keeps it.
      const { temperature, reasoningEffort } = entered
      await store.call('setModelDefaults', {
        model,
        temperature: temperature ?? undefined,
        reasoningEffort: reasoningEffort ?? undefined,
      })
    }
    await store.call('updateConversation', { conversationId: conversation.id, ...entered })
  }

  return (
    <FormDialog title="Temperature and effort" action="Save" onSubmit={save}>
      <ReplyFields value={conversation} defaults={defaults} />
      <p className="pleat-quiet">
        More effort is slower and costs more. A higher temperature gives more varied replies.
      </p>
      {model && <Check name="asDefault">Also make these the defaults of {model.modelId}</Check>}
    </FormDialog>
  )
}
