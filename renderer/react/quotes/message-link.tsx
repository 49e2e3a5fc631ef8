import type { ReactNode } from 'react'
import { Button } from '../controls/button.tsx'
import { useReveal } from '../hooks.ts'

interface MessageLinkProps {
  conversationId: string
  seq: number
}

/** Scrolls the thread to the original. */
export function MessageLink({ conversationId, seq }: MessageLinkProps): ReactNode {
  const reveal = useReveal()
  return (
    <Button kind="link" data-reveals title="Go to this message" onClick={() => reveal(conversationId, seq)}>
      Message {seq + 1}
    </Button>
  )
}
