import { FailureNotice, useAttempt, useChatState, useChatStore } from 'pleat-chat/react'
import { type ReactNode, useState } from 'react'
import { Form } from '../form.tsx'

export function Instructions(): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const saved = useChatState((state) => state.instructions)
  const [edited, setEdited] = useState<string>()
  const text = edited ?? saved
  const save = (): void => run(() => store.call('setInstructions', { text }))
  return (
    <Form onSubmit={save}>
      <label className="pleat-field">
        Instructions for all conversations
        <textarea
          className="pleat-input"
          rows={10}
          placeholder="I live in Lisbon and use metric units. Keep answers short."
          value={text}
          onChange={(event) => setEdited(event.target.value)}
          // Leaving for another tab would otherwise lose what was typed.
          onBlur={() => text !== saved && save()}
        />
        <span className="pleat-quiet">
          Sent with every message, to whichever model answers. A project's instructions and a conversation's
          own come after them.
        </span>
      </label>
      <FailureNotice failure={failure} />
      <div className="pleat-spread">
        <span className="pleat-quiet" role="status">
          {edited === saved && 'Saved.'}
        </span>
        <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
          Save
        </button>
      </div>
    </Form>
  )
}
