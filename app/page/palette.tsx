import { Command as Menu } from 'cmdk'
import {
  type Attempt,
  Dialog,
  FailureNotice,
  useChatState,
  useChatStore,
  useQuery,
  useReveal,
} from 'pleat-chat/react'
import type { ChatStore, Conversation, SearchHit } from 'pleat-chat/store'
import { type ReactNode, useEffect, useState } from 'react'
import { type Commands, describeKeys } from './commands.ts'
import { closeDialog, openSide, showConversation, titleOf } from './view.ts'

const TITLES_SHOWN = 6

/** Resolves once the conversation is open and passes `test`, or cannot be opened. */
function whenOpen(
  store: ChatStore,
  id: string,
  test: (branchId: number) => boolean,
): Promise<Conversation | undefined> {
  return new Promise((resolve) => {
    const check = (): void => {
      const { threads, unavailable } = store.getState()
      if (!unavailable[id] && !(threads[id] && test(threads[id].branchId))) return
      unsubscribe()
      resolve(threads[id]?.conversation)
    }
    const unsubscribe = store.subscribe(check)
    check()
  })
}

/** Commands, conversations by title, and messages from every conversation, folded or not. */
export function Palette({ commands, run }: { commands: Commands; run: Attempt['run'] }): ReactNode {
  const store = useChatStore()
  const reveal = useReveal()
  const [text, setText] = useState('')
  const query = text.trim()
  const {
    result: hits = [],
    failure,
    stale,
  } = useQuery('search', query ? { query } : undefined, { delayMs: 120 })
  const loaded = useChatState((state) => state.lists.active?.conversations) ?? []
  const matches = (label: string): boolean => label.toLowerCase().includes(query.toLowerCase())
  const actions = Object.values(commands).filter(
    (command) => command !== commands.search && matches(command.label),
  )
  const conversations = query ? loaded.filter(({ title }) => matches(title)).slice(0, TITLES_SHOWN) : []

  // Titles are matched here, so a search pages in the rest of the list.
  const morePages = useChatState((state) => state.lists.active?.next)
  const searching = query !== ''
  useEffect(() => {
    if (searching && morePages) run(() => store.loadMore('active'))
  }, [searching, morePages, run, store])

  async function jumpTo({ conversationId, branchId, seq }: SearchHit): Promise<void> {
    closeDialog()
    const release = store.open(conversationId)
    try {
      const conversation = await whenOpen(store, conversationId, () => true)
      showConversation(conversation?.side?.parentId ?? conversationId)
      if (conversation?.side) openSide(conversationId)
      if (store.getState().threads[conversationId]?.branchId !== branchId) {
        await store.call('showBranch', { conversationId, branchId })
        await whenOpen(store, conversationId, (shown) => shown === branchId)
      }
      reveal(conversationId, seq)
    } finally {
      // By then the thread on screen holds it.
      setTimeout(release, 1000)
    }
  }

  return (
    <Dialog title="Search and commands" className="pleat-wide palette" onClose={closeDialog}>
      <Menu label="Search messages, conversations and commands" shouldFilter={false} vimBindings={false} loop>
        <Menu.Input
          className="pleat-input"
          data-autofocus
          maxLength={2000}
          placeholder="Search every message, or type a command"
          value={text}
          onValueChange={setText}
        />
        <FailureNotice failure={failure} />
        <Menu.List>
          {actions.length > 0 && (
            <Menu.Group heading="Commands">
              {actions.map((command) => (
                <Menu.Item
                  key={command.label}
                  value={command.label}
                  onSelect={() => {
                    closeDialog()
                    command.run()
                  }}
                >
                  {command.label} {command.keys && <kbd>{describeKeys(command.keys)}</kbd>}
                </Menu.Item>
              ))}
            </Menu.Group>
          )}
          {conversations.length > 0 && (
            <Menu.Group heading="Conversations">
              {conversations.map((conversation) => (
                <Menu.Item
                  key={conversation.id}
                  value={conversation.id}
                  onSelect={() => showConversation(conversation.id)}
                >
                  {titleOf(conversation)}
                </Menu.Item>
              ))}
            </Menu.Group>
          )}
          {hits.length > 0 && (
            <Menu.Group heading="Messages">
              {hits.map((hit) => {
                const key = `${hit.conversationId} ${hit.branchId} ${hit.seq}`
                return (
                  <Menu.Item key={key} value={key} className="hit" onSelect={() => run(() => jumpTo(hit))}>
                    <span className="pleat-quiet">
                      {[titleOf(hit), hit.role === 'user' ? 'you' : hit.role, hit.createdAt?.slice(0, 10)]
                        .filter(Boolean)
                        .join(' · ')}
                    </span>
                    <Snippet text={hit.snippet} query={query} />
                  </Menu.Item>
                )
              })}
            </Menu.Group>
          )}
          {actions.length + conversations.length + hits.length === 0 && (
            <Menu.Item disabled>{stale ? 'Searching…' : 'Nothing found.'}</Menu.Item>
          )}
        </Menu.List>
      </Menu>
    </Dialog>
  )
}

function Snippet({ text, query }: { text: string; query: string }): ReactNode {
  const words = query.match(/[\p{L}\p{N}]{2,}/gu)
  const pieces = words ? text.split(new RegExp(`(${words.join('|')})`, 'iu')) : [text]
  return <span>{pieces.map((piece, index) => (index % 2 ? <b key={index}>{piece}</b> : piece))}</span>
}
