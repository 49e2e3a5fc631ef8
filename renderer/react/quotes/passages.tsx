import { type ReactNode, useState } from 'react'
import type { Passage } from '../../../src/history/passage.ts'
import { useQuery } from '../use-query.ts'
import { MessageLink } from './message-link.tsx'

const FIRST_SHOWN = 3
const MORE = 20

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
