import type { ReactNode } from 'react'
import { useThread } from '../hooks.ts'
import { PinView } from '../quotes/pin-view.tsx'

/** The automatic pins that one compaction made and that still stand, each removable (P1). */
export function NewPins({ conversationId, pinIds }: { conversationId: string; pinIds: string[] }): ReactNode {
  const pins = useThread(conversationId, (thread) => thread.context.pins)?.filter(({ id }) =>
    pinIds.includes(id),
  )
  if (!pins?.length) return null
  return (
    <ul className="pleat-quotes" data-part="pins" aria-label="New pins">
      {pins.map((pin) => (
        <PinView key={pin.id} conversationId={conversationId} pin={pin} brief />
      ))}
    </ul>
  )
}
