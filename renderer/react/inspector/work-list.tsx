import { Pin, PinOff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Version, Work } from '../../../src/history/passage.ts'
import type { CommandInput } from '../../../src/protocol/commands.ts'
import { Button, IconButton } from '../controls/button.tsx'
import { CopyButton } from '../controls/copy-button.tsx'
import { Dialog } from '../controls/dialog.tsx'
import { LongText } from '../controls/long-text.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useShowMore } from '../controls/show-more.tsx'
import { useChatStore } from '../hooks.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { MessageLink } from '../quotes/message-link.tsx'
import { useAttempt } from '../use-attempt.ts'
import { useQuery, useThreadQuery } from '../use-query.ts'
import { formatDate } from '../wording.ts'

const FIRST_WORKS = 30
const FIRST_VERSIONS = 3

interface WorkProps {
  conversationId: string
  work: Work & { pinned: boolean }
}

/** The documents, programs, plans, tables and files of a conversation, each with its versions. */
export function WorkList({ conversationId }: { conversationId: string }): ReactNode {
  const { result: works, failure } = useThreadQuery('listWorks', { conversationId })
  const [shown, showMore] = useShowMore(works ?? [], FIRST_WORKS)
  return (
    <>
      <p className="pleat-quiet">
        {works?.length === 0 && 'No document, program, plan, table or file yet. '}
        When a message is about a folded work, its newest version comes back whole. Pin a work to send that
        version every time.
      </p>
      <FailureNotice failure={failure} />
      <ul className="pleat-works" aria-label="Works">
        {shown.map((work) => (
          <WorkView key={work.id} conversationId={conversationId} work={work} />
        ))}
      </ul>
      {showMore}
    </>
  )
}

/** Newest first. A partial change has no number of its own, and does not supersede the version that it changes. */
function named(versions: Version[]): { version: Version; name: string }[] {
  const newest = versions.findLast(({ partial }) => !partial)
  let number = 0
  return versions
    .map((version) => ({
      version,
      name: version.partial ? 'Partial change' : `Version ${++number}${version === newest ? ', newest' : ''}`,
    }))
    .toReversed()
}

function WorkView({ conversationId, work }: WorkProps): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()

  const { id: workId, title, kind, versions, pinned } = work
  const [shown, showMore] = useShowMore(named(versions), FIRST_VERSIONS)
  return (
    <li>
      <div className="pleat-spread">
        <span>
          <strong dir="auto">{title}</strong> <span className="pleat-quiet">{kind}</span>
        </span>
        <IconButton
          icon={pinned ? PinOff : Pin}
          label={`Pin ${title}`}
          aria-pressed={pinned}
          onClick={() => run(() => store.call('pinWork', { conversationId, workId, pinned: !pinned }))}
        />
      </div>
      <FailureNotice failure={failure} />
      {shown.map(({ version, name }) => (
        <VersionView
          key={`${version.itemId} ${version.from}`}
          conversationId={conversationId}
          work={work}
          version={version}
          name={name}
        />
      ))}
      {showMore}
    </li>
  )
}

function VersionView({
  conversationId,
  work,
  version,
  name,
}: WorkProps & { version: Version; name: string }): ReactNode {
  const store = useChatStore()
  const [open, setOpen] = useState(false)
  const { itemId, seq, from, to, createdAt } = version
  const place: CommandInput<'readWork'> = { conversationId, itemId, seq, from, to }
  const { result: text, failure } = useQuery('readWork', open ? place : undefined)
  const copy = <CopyButton label="Copy this version" text={() => store.call('readWork', place)} />
  const isMarkdown = work.kind !== 'file' && (work.kind !== 'code' || /^\s*(?:```|~~~)/.test(text ?? ''))
  return (
    <div className="pleat-spread" role="group" aria-label={name}>
      <Button kind="link" title={formatDate(createdAt)} onClick={() => setOpen(true)}>
        {name}
      </Button>
      <MessageLink conversationId={conversationId} seq={seq} />
      {copy}
      {open && (
        <Dialog title={work.title} className="pleat-wide" onClose={() => setOpen(false)}>
          <div className="pleat-spread">
            <span className="pleat-quiet">{[name, formatDate(createdAt)].filter(Boolean).join(' · ')}</span>
            {copy}
          </div>
          <FailureNotice failure={failure} />
          {text && (isMarkdown ? <Markdown text={text} /> : <LongText text={text} code />)}
        </Dialog>
      )}
    </div>
  )
}
