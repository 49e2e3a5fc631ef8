import type { ReactNode } from 'react'
import { ConfirmDialog } from '../controls/dialog.tsx'
import { useChatStore } from '../hooks.ts'
import { useQuery } from '../use-query.ts'
import { countOf } from '../wording.ts'

/** Asks before a message is erased, and names every other conversation that would lose it (H5). */
export function DeleteMessageDialog({
  at,
  onClose,
}: {
  at: { conversationId: string; seq: number; itemId: string }
  onClose: () => void
}): ReactNode {
  const store = useChatStore()
  const { result: others = [], failure, stale } = useQuery('previewDeletion', at)
  // Shown whole or not at all, so that no name arrives under a pointer that is on its way to Delete.
  if (stale) return null
  const alsoIn = others.map(({ id }) => id)
  return (
    <ConfirmDialog
      title="Delete this message?"
      action="Delete"
      onConfirm={() => store.call('deleteItem', { ...at, alsoIn })}
      onClose={onClose}
    >
      <p>
        {failure?.message ??
          'It is erased for good, also from pins, search and every summary that drew on it.'}
      </p>
      {others.length > 0 && (
        <>
          <strong>It is also erased in {countOf(others.length, 'other conversation')}:</strong>
          <ul>
            {others.map((other) => (
              <li key={other.id}>{other.title || 'One with no title yet'}</li>
            ))}
          </ul>
        </>
      )}
    </ConfirmDialog>
  )
}
