import { SlidersHorizontal } from 'lucide-react'
import { Dialog, FailureNotice, IconButton, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Conversation, ModelRef, Provider } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Form } from '../form.tsx'
import { enteredIn, ReplyFields } from './reply-fields.tsx'

interface ReplySettingsProps {
  conversation: Conversation
  /** The model that answers, if it is one of the user's. */
  model?: ModelRef
  defaults?: Provider['models'][number]
}

/** Opens one conversation's temperature and reasoning effort. */
export function ReplySettingsButton(props: ReplySettingsProps): ReactNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <IconButton icon={SlidersHorizontal} label="Temperature and effort" onClick={() => setOpen(true)} />
      {isOpen && <ReplySettingsDialog {...props} onClose={() => setOpen(false)} />}
    </>
  )
}

function ReplySettingsDialog({
  conversation,
  model,
  defaults,
  onClose,
}: ReplySettingsProps & { onClose: () => void }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()

  async function save(field: (name: string) => string): Promise<void> {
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
    onClose()
  }

  return (
    <Dialog title="Temperature and effort" onClose={onClose}>
      <Form onSubmit={(field) => run(() => save(field))}>
        <ReplyFields value={conversation} defaults={defaults} />
        <p className="pleat-quiet">
          More effort is slower and costs more. A higher temperature gives more varied replies.
        </p>
        {model && (
          <label className="pleat-check">
            <input type="checkbox" name="asDefault" />
            Also make these the defaults of {model.modelId}
          </label>
        )}
        <FailureNotice failure={failure} />
        <div className="pleat-buttons" data-end>
          <button type="button" className="pleat-button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
            Save
          </button>
        </div>
      </Form>
    </Dialog>
  )
}
