import { ArrowDown } from 'lucide-react'
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { Virtualizer, type VirtualizerHandle } from 'virtua'
import { useStore } from 'zustand'
import { PAGE_SIZE } from '../../../src/limits.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatState, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { Row } from './row.tsx'
import { useFollowEnd } from './use-follow-end.ts'

/** Pixels guessed for a row that was never shown. Less in a huge thread: browsers cap an element's height. */
const ROW_GUESS = 120
const MAX_GUESSED_HEIGHT = 12_000_000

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
  const list = useRef<VirtualizerHandle>(null)
  const { scroller, following, follow, keepUp } = useFollowEnd()
  // The virtualiser reads only a length, so no array of rows is ever built.
  const rows = useMemo<ArrayLike<undefined>>(() => ({ length: count }), [count])
  /** The row that was last focused stays mounted, so that scrolling away loses no edit. */
  const [current, setCurrent] = useState<number>()
  const [focusRequest, setFocusRequest] = useState<{ seq: number; revealed: boolean }>()

  useLayoutEffect(keepUp, [keepUp, count])

  const sending = useThread(conversationId, (thread) => thread.unacknowledged.length > 0)
  useEffect(() => {
    if (sending) follow(true)
  }, [sending, follow])

  // A new branch that is being answered comes from an edit or a regeneration.
  const branchId = useThread(conversationId, (thread) => thread.branchId)
  useEffect(() => {
    const thread = store.getState().threads[conversationId]
    if (thread?.branchId === branchId && thread?.activity !== 'idle') follow(true)
  }, [store, conversationId, branchId, follow])

  // Loads the page before the one on show ahead of time, so that scrolling up meets no blank rows.
  const [ahead, setAhead] = useState<number>()
  useEffect(
    () => (ahead === undefined ? undefined : store.hold(conversationId, ahead * PAGE_SIZE)),
    [store, conversationId, ahead],
  )

  function goTo(seq: number, revealed: boolean): void {
    const index = Math.min(Math.max(seq - first, 0), count - 1)
    follow(false)
    list.current?.scrollToIndex(index, revealed ? { align: 'start', offset: -48 } : { align: 'nearest' })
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
    // A frame later, a thread that has only just mounted knows its height.
    const frame = requestAnimationFrame(() => reveal(target.seq))
    return () => cancelAnimationFrame(frame)
  }, [target, first, count])

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const onRow = event.target instanceof HTMLElement && event.target.dataset.seq !== undefined
    if ((!onRow && event.target !== scroller.current) || event.altKey || !list.current) return
    const lastShown =
      first + list.current.findItemIndex(list.current.scrollOffset + list.current.viewportSize - 1)
    const moves: Record<string, number | undefined> = {
      ArrowUp: onRow ? (current ?? 0) - 1 : lastShown,
      ArrowDown: onRow ? (current ?? 0) + 1 : lastShown,
      Home: first,
      End: first + count - 1,
    }
    const seq = moves[event.key]
    if (seq === undefined) return
    event.preventDefault()
    goTo(seq, false)
  }

  return (
    <>
      <div
        ref={scroller}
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
        <Virtualizer
          ref={list}
          data={rows}
          itemSize={Math.min(ROW_GUESS, MAX_GUESSED_HEIGHT / count)}
          bufferSize={400}
          keepMounted={current !== undefined && current < first + count ? [current - first] : undefined}
          onResize={keepUp}
          onScroll={(offset) => {
            const seq = first + (list.current?.findItemIndex(offset) ?? 0)
            setAhead(Math.floor(Math.max(seq - PAGE_SIZE / 4, first) / PAGE_SIZE))
          }}
        >
          {(_, index) => (
            <Row
              key={index}
              conversationId={conversationId}
              seq={first + index}
              focusRequest={focusRequest?.seq === first + index ? focusRequest : undefined}
            />
          )}
        </Virtualizer>
      </div>
      {!following && (
        <button
          type="button"
          className="pleat-to-end"
          aria-label="Go to the latest message"
          onClick={() => follow(true)}
        >
          <ArrowDown size={16} />
        </button>
      )}
    </>
  )
}
