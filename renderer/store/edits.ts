import type { CommandInput } from '../../src/protocol/commands.ts'
import type { UnsentEdit } from '../../src/protocol/views.ts'

/** The new text of an editor, or null once it is closed. A message's needs its `seq`. */
export type EditChange = Omit<CommandInput<'saveEdit'>, 'conversationId'>

export function withEdit(edits: UnsentEdit[] | undefined, { kind, id, text }: EditChange): UnsentEdit[] {
  const others = (edits ?? []).filter((edit) => edit.id !== id)
  return text === null ? others : [...others, { kind, id, text }]
}
