import { useState } from 'react'
import { useStore } from 'zustand'
import { type UnsavedEdit, useChat } from '../provider.tsx'

export interface Edit {
  /** Absent while the editor is closed. */
  unsaved: UnsavedEdit | undefined
  /** The user opened it here, as opposed to coming back to it. */
  justOpened: boolean
  /** Opens the editor, changes its text or, with nothing, closes it. */
  set: (unsaved?: UnsavedEdit) => void
}

/** The state of the editor at one place, kept until the user saves or cancels. */
export function useEdit(place: string): Edit {
  const { edits } = useChat()
  const unsaved = useStore(edits, (all) => all[place])
  const [justOpened, setJustOpened] = useState(false)
  function set(next?: UnsavedEdit): void {
    if (!unsaved) setJustOpened(true)
    edits.setState({ [place]: next })
  }
  return { unsaved, justOpened, set }
}
