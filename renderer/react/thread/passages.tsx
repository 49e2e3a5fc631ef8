import { type ReactNode, useState } from 'react'
import type { Passage } from '../../../src/history/passage.ts'
import { useReveal } from '../hooks.ts'
import { useQuery } from '../use-query.ts'

const FIRST_SHOWN = 3
const MORE = 20

interface MessageLinkProps {
  conversationId: string
  seq: number
}

/** Scrolls the thread to the original. */
export function MessageLink({ conversationId, seq }: MessageLinkProps): ReactNode {
  const reveal = useReveal()
  return (
    <button
      type="button"
      className="pleat-link"
      title="Go to this message"
      onClick={() => reveal(conversationId, seq)}
    >
      Message {seq + 1}
    </button>
  )
}

function PassageView({ conversationId, passage }: { conversationId: string; passage: Passage }): ReactNode {
  const { result, failure } = useQuery('readItem', { conversationId, seq: passage.seq })
  return (
    <li>
      <MessageLink conversationId={conversationId} seq={passage.seq} />
      <p className="pleat-excerpt">{result?.slice(passage.from, passage.to) ?? failure?.message}</p>
    </li>
  )
}

/** Recalled passages, word for word, each with a link to its message. */
export function Passages({
  conversationId,
  passages,
}: {
  conversationId: string
  passages: Passage[]
}): ReactNode {
  const [shown, setShown] = useState(FIRST_SHOWN)
  return (
    <>
      <ul className="pleat-quotes" data-part="recall" aria-label="Recalled passages">
        {passages.slice(0, shown).map((passage) => (
          <PassageView
            key={`${passage.itemId} ${passage.from}`}
            conversationId={conversationId}
            passage={passage}
          />
        ))}
      </ul>
      {passages.length > shown && (
        <button type="button" className="pleat-link" data-expands onClick={() => setShown(shown + MORE)}>
          Show more ({passages.length - shown} left)
        </button>
      )}
    </>
  )
}
