import { useState } from 'react'
import type { UnsentEdit } from '../../../src/protocol/views.ts'
import { useChatStore, useThread } from '../hooks.ts'

export interface Edit {
  /** Absent while the editor is closed. */
  unsent: UnsentEdit | undefined
  /** The user opened it here, as opposed to coming back to it. */
  justOpened: boolean
  /** Opens the editor, changes its text or, with null, closes it. */
  set: (text: string | null) => void
}

/** The edit of a message or summary, which is kept until the user saves or cancels it. `isShownHere` can take in others. */
export function useEdit(
  conversationId: string,
  subject: Omit<UnsentEdit, 'text'> & { seq?: number },
  isShownHere = ({ id }: UnsentEdit): boolean => id === subject.id,
): Edit {
  const store = useChatStore()
  const unsent = useThread(conversationId, (thread) => thread.edits?.find(isShownHere))
  const [justOpened, setJustOpened] = useState(false)
  function set(text: string | null): void {
    if (!unsent) setJustOpened(true)
    store.setEdit(conversationId, { ...subject, id: unsent?.id ?? subject.id, text })
  }
  return { unsent, justOpened, set }
}
