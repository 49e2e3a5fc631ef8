import { CompactButton, Composer, type ComposerProps, ContextMeter } from 'pleat-chat/react'
import type { ReactNode } from 'react'

export function MeteredComposer({ children, ...props }: ComposerProps): ReactNode {
  return (
    <Composer {...props}>
      {children}
      <div className="meter-line">
        <ContextMeter conversationId={props.conversationId} />
        <CompactButton conversationId={props.conversationId} />
      </div>
    </Composer>
  )
}
