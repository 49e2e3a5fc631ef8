import type { MessageDraft } from '../history/item.ts'
import type { Fields } from '../messages/fields.ts'
import { MessageReader } from './message-reader.ts'
import { buildTree, type Linked, type MessageTree } from './message-tree.ts'
import { type ReadContext, unlessEmpty } from './read-context.ts'

export interface LinkedMessage extends Linked {
  message: Fields
}

/** The tree of an export whose messages can each be read alone. */
export function readLinked(
  messages: readonly LinkedMessage[],
  shownId: string,
  context: ReadContext,
  read: (message: LinkedMessage, reader: MessageReader) => MessageDraft[],
): MessageTree {
  const reader = new MessageReader(context)
  return buildTree(messages, shownId, context, (message) => unlessEmpty(context, () => read(message, reader)))
}
