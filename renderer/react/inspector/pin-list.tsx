import type { ReactNode } from 'react'
import { useThread } from '../hooks.ts'
import { PinView } from '../quotes/pin-view.tsx'

export function PinList({ conversationId }: { conversationId: string }): ReactNode {
  const pins = useThread(conversationId, (thread) => thread.context.pins)
  return (
    <>
      <p className="pleat-quiet">
        A pin stays in the request word for word after its message is folded. Pin a message or a selection
        yourself; instructions such as “from now on…” are pinned for you.
      </p>
      <ul className="pleat-quotes" data-part="pins" aria-label="Pins">
        {pins?.map((pin) => (
          <PinView key={pin.id} conversationId={conversationId} pin={pin} />
        ))}
      </ul>
    </>
  )
}
