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
import { type OpenThread, pageOf } from '../../store/state.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { patternOf, type Sought } from '../controls/sought.ts'
import { useChatState, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { SideLinks } from './branch-links.tsx'
import { FindBar } from './find-bar.tsx'
import { Row, ThreadEnd } from './row.tsx'
import { changedFork, startsTurn } from './starts-turn.ts'
import { useMarks } from './use-marks.ts'
import { Viewport } from './viewport.ts'

/** Pixels left above a message that a link leads to. */
const REVEAL_MARGIN = 48

/** Props of `Thread`. */
export interface ThreadProps {
  conversationId: string
  /** Shown while there are no messages. */
  empty?: ReactNode
  /** While it is given, a bar above the messages finds text in them. */
  find?: { onClose: () => void }
}

/** The whole transcript, virtualised, with its marks, actions and compaction rows. It fills the height that it is given. */
export function Thread({ conversationId, empty, find }: ThreadProps): ReactNode {
  const first = useThread(conversationId, (thread) => thread.conversation.side?.inherited ?? 0)
  const length = useThread(conversationId, (thread) => thread.length) ?? 0
  const unavailable = useChatState((state) => state.unavailable[conversationId])
  return (
    <div className="pleat-thread">
      {first !== undefined && length > first ? (
        <Rows
          key={conversationId}
          conversationId={conversationId}
          first={first}
          count={length - first}
          find={find}
        />
      ) : (
        <div className="pleat-empty">
          {first === undefined ? <FailureNotice failure={unavailable} /> : empty}
          <SideLinks conversationId={conversationId} seq={0} />
        </div>
      )}
    </div>
  )
}

/** An arrow key scrolls through a row that goes on beyond that edge of the view, as it would on any page. */
function scrollsWithinRow({ key, currentTarget: scroller }: KeyboardEvent<HTMLElement>): boolean {
  if (key !== 'ArrowUp' && key !== 'ArrowDown') return false
  const row = document.activeElement?.closest('[data-seq]')?.getBoundingClientRect()
  const edge = scroller.getBoundingClientRect()[key === 'ArrowUp' ? 'top' : 'bottom']
  return !!row && row.top < edge - 1 && row.bottom > edge + 1
}

function Rows({
  conversationId,
  find,
  first,
  count,
}: ThreadProps & { first: number; count: number }): ReactNode {
  const { store, wanted } = useChat()
  const [viewport] = useState(() => new Viewport())
  const { from, to, following, atEnd } = useStore(viewport.state)
  /** The row that was last focused stays mounted, so that scrolling away keeps the keyboard's place. */
  const [current, setCurrent] = useState<number>()
  const [focusRequest, setFocusRequest] = useState<{ seq: number; revealed: boolean }>()
  const [sought, setSought] = useState<Sought>()
  useMarks(viewport, sought, (seq, margin) => viewport.show(seq - first, margin))

  useLayoutEffect(() => viewport.setCount(count), [viewport, count])

  const onChange = useEffectEvent((before?: OpenThread, now?: OpenThread) => {
    if (!before || !now) return
    const fork = changedFork(before, now)
    if (startsTurn(before, now)) {
      viewport.follow()
      if (!find) setSought(undefined)
    } else if (fork) viewport.keepStart(Math.min(fork.seq, now.length - 1) - first, REVEAL_MARGIN)
  })
  useEffect(
    () =>
      store.subscribe((now, before) => onChange(before.threads[conversationId], now.threads[conversationId])),
    [store, conversationId],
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
  const reveal = useEffectEvent((seq: number, words: string[] = []) => {
    wanted.setState(null, true)
    goTo(seq, true)
    setSought(words.length > 0 ? { seq, pattern: patternOf(words), nth: 0 } : undefined)
  })
  useEffect(() => {
    if (!target || target.seq >= first + count) return
    // A frame later, the dialog that asked has closed and given the focus back.
    const frame = requestAnimationFrame(() => reveal(target.seq, target.words))
    return () => cancelAnimationFrame(frame)
  }, [target, first, count])

  function seek(place: Sought | undefined): void {
    setSought(place)
    if (place && !mounted.has(place.seq - first)) viewport.show(place.seq - first, REVEAL_MARGIN)
  }

  function closeFind(): void {
    setSought(undefined)
    find?.onClose()
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.key === 'Escape') closeFind()
    const onRow = event.target instanceof HTMLElement && event.target.dataset.seq !== undefined
    if ((!onRow && event.target !== event.currentTarget) || event.altKey) return
    const moves: Record<string, number | undefined> = {
      ArrowUp: onRow ? (current ?? 0) - 1 : first + viewport.lastInView,
      ArrowDown: onRow ? (current ?? 0) + 1 : first + viewport.lastInView,
      Home: first,
      End: first + count - 1,
    }
    const seq = moves[event.key]
    if (seq === undefined || scrollsWithinRow(event)) return
    event.preventDefault()
    goTo(seq, false)
    if (event.key === 'Home') viewport.show(0, 0)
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
      {find && (
        <FindBar
          conversationId={conversationId}
          startSeq={() => first + viewport.lastInView}
          sought={sought}
          onSeek={seek}
          onClose={closeFind}
        />
      )}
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
              sought={sought?.seq === first + index ? sought : undefined}
            />,
          ])}
          {spacerBefore(count, indexes.at(-1))}
          <ThreadEnd conversationId={conversationId} length={first + count} />
        </div>
      </div>
      {!following && !atEnd && (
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
