import { ChevronLeft, ChevronRight, MessagesSquare } from 'lucide-react'
import type { ReactNode } from 'react'
import { useShallow } from 'zustand/shallow'
import type { OpenThread } from '../../store/index.ts'
import { IconButton } from '../controls/button.tsx'
import { useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { useAttempt } from '../use-attempt.ts'

interface PlaceProps {
  conversationId: string
  seq: number
}

/** The arrows between the versions that part at `seq`. Nothing where there is only one. */
export function VersionArrows({ conversationId, seq }: PlaceProps): ReactNode {
  const { store } = useChat()
  const { run, failure } = useAttempt()
  const fork = useThread(conversationId, (thread) => thread.forks.find((each) => each.seq === seq))
  const busy = useThread(conversationId, (thread) => thread.activity !== 'idle')
  if (!fork) return null
  const show = (index: number) => () => run(() => store.call('switchFork', { conversationId, seq, index }))
  return (
    <span className="pleat-forks">
      <IconButton
        icon={ChevronLeft}
        label="Previous version"
        disabled={busy || fork.index === 0}
        onClick={show(fork.index - 1)}
      />
      {fork.index + 1} / {fork.count}
      <IconButton
        icon={ChevronRight}
        label="Next version"
        disabled={busy || fork.index === fork.count - 1}
        onClick={show(fork.index + 1)}
      />
      {failure && <span role="alert">{failure.message}</span>}
    </span>
  )
}

/** Reopens the side conversations that follow the row at `seq`. One whose row is not on this branch follows the nearest. */
export function SideLinks({ conversationId, seq }: PlaceProps): ReactNode {
  const { onOpenSide } = useChat()
  const sides = useThread(
    conversationId,
    useShallow(({ sides: all, length }: OpenThread) =>
      all.filter((side) => Math.max(Math.min(side.seq, length - 1), 0) === seq),
    ),
  )
  if (!onOpenSide) return null
  return sides?.map((side) => (
    <button key={side.id} type="button" className="pleat-side-link" onClick={() => onOpenSide(side.id)}>
      <MessagesSquare size={14} /> <span>{side.title || 'Side conversation'}</span>
    </button>
  ))
}
