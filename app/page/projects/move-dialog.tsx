import { countOf, titleOf, useChatState, useChatStore } from 'pleat-chat/react'
import type { Conversation } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { VList } from 'virtua'
import { useList } from '../conversations/use-list.ts'
import { Check, Field, type FieldReader, FormDialog } from '../form.tsx'
import { expand } from '../view.ts'

/** The most that one command moves. */
const BATCH = 10_000

interface MoveProps {
  from?: string
  to?: string
  /** Move just this one. Without it, the user picks. */
  conversation?: Conversation
}

export function MoveDialog({ conversation, ...initial }: MoveProps): ReactNode {
  const store = useChatStore()
  const projects = useChatState((state) => state.projects)

  const [from, setFrom] = useState(initial.from)
  const [to, setTo] = useState(initial.to ?? (from ? undefined : projects[0]?.id))
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set(conversation && [conversation.id]))

  // With no project to choose, the dialog makes the first.
  const makesProject = projects.length === 0

  async function move(field: FieldReader): Promise<void> {
    const projectId = makesProject ? (await store.call('createProject', { name: field('name') })).id : to
    setTo(projectId)
    const ids = [...chosen]
    for (let at = 0; at < ids.length; at += BATCH) {
      await store.call('moveConversations', {
        conversationIds: ids.slice(at, at + BATCH),
        projectId: projectId ?? null,
      })
    }
    if (projectId) expand(projectId, true)
  }

  return (
    <FormDialog
      action={conversation ? 'Move' : `Move ${countOf(chosen.size, 'conversation')}`}
      disabled={chosen.size === 0 || (from === to && !makesProject)}
      onSubmit={move}
      title={conversation ? `Move “${titleOf(conversation)}”` : 'Move conversations'}
    >
      {!conversation && (
        <>
          <ProjectSelect
            label="From"
            value={from}
            onChange={(projectId) => {
              setFrom(projectId)
              setChosen(new Set())
            }}
          />
          <Checklist key={from} projectId={from} chosen={chosen} onChange={setChosen} />
        </>
      )}
      {makesProject ? (
        <Field label="To a new project" name="name" data-autofocus required maxLength={200} />
      ) : (
        <ProjectSelect label="To" value={to} onChange={setTo} />
      )}
    </FormDialog>
  )
}

function ProjectSelect({
  label,
  value = '',
  onChange,
}: {
  label: string
  value?: string
  onChange: (projectId?: string) => void
}): ReactNode {
  const projects = useChatState((state) => state.projects)
  return (
    <label className="pleat-field">
      {label}
      <select
        className="pleat-input"
        value={value}
        onChange={({ target }) => onChange(target.value || undefined)}
      >
        <option value="">No project</option>
        {projects.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
    </label>
  )
}

function Checklist({
  projectId,
  chosen,
  onChange,
}: {
  projectId?: string
  chosen: ReadonlySet<string>
  onChange: (chosen: Set<string>) => void
}): ReactNode {
  const page = useList({ projectId }, Infinity)
  const [filter, setFilter] = useState('')
  const listed =
    page?.conversations.filter((each) => titleOf(each).toLowerCase().includes(filter.trim().toLowerCase())) ??
    []

  function choose(conversations: Conversation[], on: boolean): void {
    const next = new Set(chosen)
    for (const { id } of conversations) next[on ? 'add' : 'delete'](id)
    onChange(next)
  }

  return (
    <div className="checklist">
      <input
        className="pleat-input"
        aria-label="Filter by title"
        placeholder="Filter by title"
        data-autofocus
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />

      <Check
        disabled={!page || !!page.next}
        checked={listed.length > 0 && listed.every(({ id }) => chosen.has(id))}
        onChange={({ target }) => choose(listed, target.checked)}
      >
        <b>All {countOf(listed.length, 'conversation')}</b>
      </Check>
      <VList data={listed} style={{ height: 'min(240px, 30dvh)' }}>
        {(conversation) => (
          <Check
            key={conversation.id}
            checked={chosen.has(conversation.id)}
            onChange={({ target }) => choose([conversation], target.checked)}
          >
            <span>{titleOf(conversation)}</span>
          </Check>
        )}
      </VList>
    </div>
  )
}
