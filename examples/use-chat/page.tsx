import { useChat } from '@ai-sdk/react'
import type { CompactorState, CompactorStatus } from 'pleat-chat'
import { useState } from 'react'
import { createRoot } from 'react-dom/client'

interface Pleat extends CompactorStatus {
  state: CompactorState
}

function Chat() {
  const [pleat, setPleat] = useState<Pleat>()
  const { messages, sendMessage, error } = useChat({ onData: ({ data }) => setPleat(data as Pleat) })
  const body = { state: pleat?.state }
  const compact = () => sendMessage(undefined, { body: { ...body, compact: true } })
  return (
    <form action={(form) => sendMessage({ text: form.get('text') as string }, { body })}>
      {messages.map(({ id, role, parts }) => (
        <div key={id}>
          <b>{role}</b> <p>{parts.map((part) => part.type === 'text' && part.text)}</p>
          {id === pleat?.lastFolded?.id && <hr aria-label="The model has a summary of all above" />}
        </div>
      ))}
      <input name="text" aria-label="Message" required /> <button>Send</button>
      <meter aria-label="Context" value={pleat?.meter.used} max={pleat?.meter.limit} />
      <input type="button" value="Compact" onClick={compact} />
      <p role="alert">{error?.message}</p>
    </form>
  )
}

createRoot(document.querySelector('main')!).render(<Chat />)
