import { type Attempt, useChatState, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import { type KeyboardEvent, memo, type ReactNode, useEffect, useState } from 'react'
import { VList } from 'virtua'
import { showConversation, titleOf, useView } from '../view.ts'
import { ConversationMenu } from './conversation-menu.tsx'

const ROW_HEIGHT = 34
/** The next page is asked for this many rows before the end. */
const LOAD_AHEAD = 40

export function ConversationList({
  list: name,
  run,
}: {
  list: 'active' | 'archived'
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  const page = useChatState((state) => state.lists[name])
  const shownId = useView((view) => view.conversationId)
  const [firstInView, setFirstInView] = useState(0)
  const conversations = page?.conversations ?? []
  const needed =
    !page || firstInView + LOAD_AHEAD >= conversations.length ? (page ? page.next : 'first') : undefined

  useEffect(() => {
    if (needed) run(() => store.loadMore(name))
  }, [needed, run, store, name])

  // One row is a tab stop, or the Tab key would walk through thousands.
  const shownAt = conversations.findIndex(({ id }) => id === shownId)
  const tabStop = Math.max(shownAt, 0)

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key]
    const from = event.target instanceof HTMLElement && event.target.dataset.index
    if (!step || !from || event.altKey) return
    event.preventDefault()
    event.currentTarget.querySelector<HTMLElement>(`[data-index="${Number(from) + step}"]`)?.focus()
  }

  if (conversations.length === 0) return <p className="list pleat-quiet">{page && 'Nothing here yet.'}</p>
  return (
    <div className="list" onKeyDown={onKeyDown}>
      <VList
        data={conversations}
        itemSize={ROW_HEIGHT}
        keepMounted={[tabStop]}
        onScroll={(offset) => setFirstInView(Math.floor(offset / ROW_HEIGHT / 10) * 10)}
      >
        {(conversation, index) => (
          <Entry
            key={conversation.id}
            conversation={conversation}
            index={index}
            shown={index === shownAt}
            tabStop={index === tabStop}
            run={run}
          />
        )}
      </VList>
    </div>
  )
}

interface EntryProps {
  conversation: Conversation
  index: number
  shown: boolean
  tabStop: boolean
  run: Attempt['run']
}

const Entry = memo(function Entry({ conversation, index, shown, tabStop, run }: EntryProps) {
  const title = titleOf(conversation)
  return (
    <div className="entry">
      <button
        type="button"
        className="nav-item"
        title={title}
        data-index={index}
        aria-current={shown || undefined}
        tabIndex={tabStop ? 0 : -1}
        onClick={() => showConversation(conversation.id)}
      >
        <span>{title}</span>
        {conversation.busy && <i role="img" aria-label="Busy" />}
      </button>
      <ConversationMenu conversation={conversation} label={`Menu for ${title}`} run={run} />
    </div>
  )
})
