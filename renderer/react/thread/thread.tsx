import { ArrowDown } from 'lucide-react'
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useState,
} from 'react'
import { useStore } from 'zustand'
import { PAGE_SIZE } from '../../../src/limits.ts'
import { pageOf } from '../../store/state.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatState, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { Row } from './row.tsx'
import { startsTurn } from './starts-turn.ts'
import { Viewport } from './viewport.ts'

/** Pixels left above a message that a link leads to. */
const REVEAL_MARGIN = 48

/** Props of `Thread`. */
export interface ThreadProps {
  conversationId: string
  /** Shown while there are no messages. */
  empty?: ReactNode
}

/** The whole transcript, virtualised, with its marks, actions and compaction rows. It fills the height that it is given. */
export function Thread({ conversationId, empty }: ThreadProps): ReactNode {
  const first = useThread(conversationId, (thread) => thread.conversation.side?.inherited ?? 0)
  const length = useThread(conversationId, (thread) => thread.length) ?? 0
  const unavailable = useChatState((state) => state.unavailable[conversationId])
  return (
    <div className="pleat-thread">
      {first !== undefined && length > first ? (
        <Rows key={conversationId} conversationId={conversationId} first={first} count={length - first} />
      ) : (
        <div className="pleat-empty">
          {first === undefined ? <FailureNotice failure={unavailable} /> : empty}
        </div>
      )}
    </div>
  )
}

function Rows({
  conversationId,
  first,
  count,
}: {
  conversationId: string
  first: number
  count: number
}): ReactNode {
  const { store, wanted } = useChat()
  const [viewport] = useState(() => new Viewport())
  const { from, to, following } = useStore(viewport.state)
  /** The row that was last focused stays mounted, so that scrolling away loses no edit. */
  const [current, setCurrent] = useState<number>()
  const [focusRequest, setFocusRequest] = useState<{ seq: number; revealed: boolean }>()

  useLayoutEffect(() => viewport.setCount(count), [viewport, count])

  useEffect(
    () =>
      store.subscribe(({ threads: { [conversationId]: now } }, { threads: { [conversationId]: before } }) => {
        if (before && now && startsTurn(before, now)) viewport.follow()
      }),
    [store, conversationId, viewport],
  )

  // Loads the page before the one on show ahead of time, so that scrolling up meets no blank rows.
  const ahead = to > 0 ? pageOf(first + Math.max(from - PAGE_SIZE / 4, 0)) : undefined
  useEffect(
    () => (ahead === undefined ? undefined : store.hold(conversationId, ahead * PAGE_SIZE)),
    [store, conversationId, ahead],
  )

  function goTo(seq: number, revealed: boolean): void {
    const index = Math.min(Math.max(seq - first, 0), count - 1)
    viewport.show(index, revealed ? REVEAL_MARGIN : undefined)
    setCurrent(index + first)
    setFocusRequest({ seq: index + first, revealed })
  }

  const target = useStore(wanted, (request) => (request?.conversationId === conversationId ? request : null))
  const reveal = useEffectEvent((seq: number) => {
    wanted.setState(null, true)
    goTo(seq, true)
  })
  useEffect(() => {
    if (!target || target.seq >= first + count) return
    // A frame later, the dialog that asked has closed and given the focus back.
    const frame = requestAnimationFrame(() => reveal(target.seq))
    return () => cancelAnimationFrame(frame)
  }, [target, first, count])

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const onRow = event.target instanceof HTMLElement && event.target.dataset.seq !== undefined
    if ((!onRow && event.target !== event.currentTarget) || event.altKey) return
    const moves: Record<string, number | undefined> = {
      ArrowUp: onRow ? (current ?? 0) - 1 : first + viewport.lastInView,
      ArrowDown: onRow ? (current ?? 0) + 1 : first + viewport.lastInView,
      Home: first,
      End: first + count - 1,
    }
    const seq = moves[event.key]
    if (seq === undefined) return
    event.preventDefault()
    goTo(seq, false)
    if (event.key === 'End') viewport.follow()
  }

  const mounted = new Set(Array.from({ length: to - from }, (_, at) => from + at))
  if (current !== undefined) mounted.add(current - first)
  const indexes = [...mounted].filter((index) => index < count).toSorted((a, b) => a - b)
  const heights = viewport.heightsOf(count)
  const spacerBefore = (index: number, previous = -1): ReactNode =>
    index > previous + 1 && (
      <div key={`before ${index}`} style={{ height: heights.sum(previous + 1, index) }} />
    )

  return (
    <>
      <div
        ref={viewport.attach}
        className="pleat-scroller"
        role="group"
        aria-label="Messages. The arrow keys move between them."
        tabIndex={0}
        onKeyDown={onKeyDown}
        onFocus={({ target: focused }) => {
          const seq = focused.closest<HTMLElement>('[data-seq]')?.dataset.seq
          if (!seq || Number(seq) === current) return
          setCurrent(Number(seq))
          setFocusRequest(undefined)
        }}
      >
        <div>
          {indexes.flatMap((index, at) => [
            spacerBefore(index, indexes[at - 1]),
            <Row
              key={index}
              conversationId={conversationId}
              seq={first + index}
              index={index}
              current={current === first + index}
              focusRequest={focusRequest?.seq === first + index ? focusRequest : undefined}
            />,
          ])}
          {spacerBefore(count, indexes.at(-1))}
        </div>
      </div>
      {!following && (
        <button
          type="button"
          className="pleat-to-end"
          aria-label="Go to the latest message"
          onClick={() => viewport.follow()}
        >
          <ArrowDown size={16} />
        </button>
      )}
    </>
  )
}
