import { Command as Menu } from 'cmdk'
import { Dialog, FailureNotice, formatDate, titleOf, useQuery } from 'pleat-chat/react'
import type { SearchHit } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { attempt } from './attempt.ts'
import type { Commands } from './commands.tsx'
import { describeKeys } from './shortcuts.ts'
import { useShowPlace } from './show-place.ts'
import { closeDialog } from './view.ts'

const TITLES_SHOWN = 6

/** Commands, conversations by title, and messages from every conversation, folded or not. */
export function Palette({ commands }: { commands: Commands }): ReactNode {
  const showPlace = useShowPlace()
  const [text, setText] = useState('')
  /** The query for which all titles were asked for. */
  const [allTitlesOf, setAllTitlesOf] = useState<string>()
  const query = text.trim()
  const messages = useQuery('search', query ? { query } : undefined)
  const titles = useQuery('searchTitles', query ? { query } : undefined)
  // What was found for earlier letters stays on show, but Enter must not pick it. New keys put the selection on top.
  const stale = messages.stale || titles.stale
  const hits = messages.result ?? []
  const found = titles.result ?? []
  const conversations = allTitlesOf === query ? found : found.slice(0, TITLES_SHOWN)
  const actions = Object.values(commands).filter(
    (command) => command !== commands.search && command.label.toLowerCase().includes(query.toLowerCase()),
  )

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
        <FailureNotice failure={messages.failure ?? titles.failure} />
        <Menu.List aria-busy={stale}>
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
            <Menu.Group key={`titles ${stale}`} heading="Conversations">
              {conversations.map((conversation) => (
                <Menu.Item
                  key={conversation.id}
                  value={conversation.id}
                  disabled={stale}
                  onSelect={() => attempt(showPlace({ conversationId: conversation.id }))}
                >
                  {titleOf(conversation)}{' '}
                  {conversation.archived && <span className="pleat-quiet">Archived</span>}
                </Menu.Item>
              ))}
              {found.length > conversations.length && (
                <Menu.Item className="more" onSelect={() => setAllTitlesOf(query)}>
                  Show more conversations
                </Menu.Item>
              )}
            </Menu.Group>
          )}
          {hits.length > 0 && (
            <Menu.Group key={`hits ${stale}`} heading="Messages">
              <Hits
                query={query}
                disabled={stale}
                hits={hits}
                offset={0}
                onSelect={(hit) => attempt(showPlace(hit))}
              />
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

interface HitsProps {
  query: string
  offset: number
  disabled: boolean
  onSelect: (hit: SearchHit) => void
}

/** One page of hits and, when the user asks, the pages after it. */
function Hits({ hits, ...page }: HitsProps & { hits: SearchHit[] }): ReactNode {
  const [asked, setAsked] = useState(false)
  const offset = page.offset + hits.length
  const next = useQuery('search', asked ? { query: page.query, offset } : undefined)
  return (
    <>
      {hits.map((hit) => {
        const key = `${hit.conversationId} ${hit.branchId} ${hit.seq}`
        return (
          <Menu.Item
            key={key}
            value={key}
            className="hit"
            disabled={page.disabled}
            onSelect={() => page.onSelect(hit)}
          >
            <span className="pleat-quiet">
              {[titleOf(hit), hit.role === 'user' ? 'you' : hit.role, formatDate(hit.createdAt)]
                .filter(Boolean)
                .join(' · ')}
            </span>
            <Snippet hit={hit} />
          </Menu.Item>
        )
      })}
      {next.result ? (
        <Hits {...page} offset={offset} hits={next.result} />
      ) : (
        hits.at(-1)?.more && (
          <Menu.Item className="more" onSelect={() => setAsked(true)}>
            {next.failure?.message ?? 'Show more messages'}
          </Menu.Item>
        )
      )}
    </>
  )
}

function Snippet({ hit: { snippet, marks } }: { hit: SearchHit }): ReactNode {
  const words = marks.map((word) => word.replace(/[^\p{L}\p{N}]/gu, '.'))
  const pieces = marks.length > 0 ? snippet.split(new RegExp(`(${words.join('|')})`, 'iu')) : [snippet]
  return <span>{pieces.map((piece, index) => (index % 2 ? <b key={index}>{piece}</b> : piece))}</span>
}
