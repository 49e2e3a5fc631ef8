import type { ReactNode } from 'react'
import type { Passage } from '../../../src/history/passage.ts'
import { Button } from '../controls/button.tsx'
import { useShowMore } from '../controls/show-more.tsx'
import { useReveal } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { useQuery } from '../use-query.ts'
import { formatDate, titleOf } from '../wording.ts'
import { MessageLink } from './message-link.tsx'

const FIRST_SHOWN = 3

interface PassageProps {
  conversationId: string
  passage: Passage
}

const NOTES: Record<NonNullable<Passage['note']>, string> = {
  newest: 'the newest version',
  superseded: 'a superseded version',
  change: 'a later change',
  unfinished: 'as much as fits',
  correction: 'a later correction',
}

/** Names the conversation or project file that a passage came from, and leads to it (J2). */
function OtherSource({ conversationId, passage }: PassageProps): ReactNode {
  const { onOpenConversation } = useChat()
  const reveal = useReveal()
  const title = titleOf({ title: passage.title ?? '' })
  if (passage.isFile || !onOpenConversation) return title
  function open(): void {
    onOpenConversation?.(conversationId)
    reveal(conversationId, passage.seq)
  }
  return (
    <Button kind="link" data-reveals title="Go to this message" onClick={open}>
      {title}
    </Button>
  )
}

function PassageView({ conversationId: askerId, passage }: PassageProps): ReactNode {
  const { conversationId = askerId, seq, itemId, from, to, note, createdAt } = passage
  const { result, failure } = useQuery('readItem', { conversationId, seq, itemId })
  return (
    <li>
      <span className="pleat-quiet">
        {conversationId === askerId ? (
          <MessageLink conversationId={conversationId} seq={seq} />
        ) : (
          <OtherSource conversationId={conversationId} passage={passage} />
        )}
        {[formatDate(createdAt), note && NOTES[note]].map((fact) => fact && ` · ${fact}`)}
      </span>
      <p className="pleat-excerpt" dir="auto">
        {result?.slice(from, to) ??
          (failure?.code === 'stale' ? 'That message has been replaced since.' : failure?.message)}
      </p>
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
  const [shown, showMore] = useShowMore(passages, FIRST_SHOWN)
  return (
    <>
      <ul className="pleat-quotes" data-part="recall" aria-label="Recalled passages">
        {shown.map((passage) => (
          <PassageView
            key={`${passage.itemId} ${passage.from}`}
            conversationId={conversationId}
            passage={passage}
          />
        ))}
      </ul>
      {showMore}
    </>
  )
}
