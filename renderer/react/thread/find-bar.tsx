import { ChevronDown, ChevronUp, X } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useState } from 'react'
import { IconButton } from '../controls/button.tsx'
import { isComposing } from '../controls/keys.ts'
import { patternOf, type Sought } from '../controls/sought.ts'
import { useThreadQuery } from '../use-query.ts'
import { formatNumber } from '../wording.ts'

interface FindBarProps {
  conversationId: string
  /** The message at or above which a new search starts. */
  startSeq: () => number
  sought: Sought | undefined
  onSeek: (sought: Sought | undefined) => void
  onClose: () => void
}

/** Steps through the places where a text occurs. The service looks, since most messages are not on the page. */
export function FindBar({ conversationId, startSeq, sought, onSeek, onClose }: FindBarProps): ReactNode {
  const [query, setQuery] = useState('')
  // Asking for nothing as the bar opens has the service ready by the first letter.
  const sent = query.trim() && query
  const { result, failure, stale } = useThreadQuery('find', { conversationId, query: sent })
  const matches = result?.matches ?? []
  const pattern = patternOf([query])
  const at =
    sought?.pattern.source === pattern.source ? matches.findIndex(({ seq }) => seq === sought.seq) : -1

  const seekNearest = useEffectEvent(() => {
    const start = startSeq()
    const nearest = matches.findLast(({ seq }) => seq <= start) ?? matches[0]
    onSeek(nearest && { seq: nearest.seq, pattern, nth: 0 })
  })
  // A new reply does not move the user from a match that still stands.
  const lost = !stale && at < 0
  useEffect(() => {
    if (lost) seekNearest()
  }, [lost, result])

  function step(by: 1 | -1): void {
    if (!sought || at < 0) return
    const nth = sought.nth + by
    if (nth >= 0 && nth < matches[at]!.count) return onSeek({ ...sought, nth })
    const { seq, count } = matches.at((at + by) % matches.length)!
    onSeek({ seq, pattern, nth: by > 0 ? 0 : count - 1 })
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return
    if (event.key === 'Escape') onClose()
    if (event.key === 'Enter' && event.target instanceof HTMLInputElement) step(event.shiftKey ? -1 : 1)
  }

  const countUpTo = (end?: number): number => matches.slice(0, end).reduce((sum, { count }) => sum + count, 0)
  const position =
    sought &&
    at >= 0 &&
    `${formatNumber(countUpTo(at) + sought.nth + 1)} of ${formatNumber(countUpTo())}${result?.more ? '+' : ''}`
  return (
    <div className="pleat-find" role="search" aria-label="This conversation" onKeyDown={onKeyDown}>
      <input
        className="pleat-input"
        aria-label="Find in this conversation"
        placeholder="Find in this conversation"
        autoFocus
        maxLength={2000}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
      />
      <span className="pleat-quiet" role="status" aria-busy={stale}>
        {failure?.message ?? (sent && !stale && matches.length === 0 ? 'No matches' : position)}
      </span>
      <IconButton icon={ChevronUp} label="Previous match" disabled={at < 0} onClick={() => step(-1)} />
      <IconButton icon={ChevronDown} label="Next match" disabled={at < 0} onClick={() => step(1)} />
      <IconButton icon={X} label="Close find" onClick={onClose} />
    </div>
  )
}
