import { markdownMessage, markdownTitle } from '../../src/formats/markdown.ts'
import { toPlainMessage } from '../../src/formats/plain-export.ts'
import { isMessage, type Message } from '../../src/history/item.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import { dataUrlOf } from '../attachments/base64.ts'
import type { Store } from '../storage/store.ts'
import { ArchiveWriter, jsonList } from './archive-writer.ts'
import { itemsIn, stillThere } from './stored-items.ts'

type Writer = (store: Store, conversationId: string) => Generator<string>

/** Each gives an export a record at a time. */
export const writers: Record<CommandInput<'export'>['format'], Writer> = {
  *messages(store, id) {
    const plain = transcript(store, id).map((message) =>
      toPlainMessage(message, (image) =>
        dataUrlOf(image.mediaType, stillThere(store.attachments.original(image.id))),
      ),
    )
    yield* jsonList(plain)
    yield '\n'
  },

  *markdown(store, id) {
    yield markdownTitle(store.conversations.get(id).title)
    yield* transcript(store, id).map(markdownMessage)
  },

  archive: (store, id) => new ArchiveWriter(store, id, false).asOneObject(),
}

/** The messages of the branch on show, folded or not. */
function* transcript(store: Store, id: string): Generator<Message> {
  const conversation = store.conversations.get(id)
  const { systemPrompt } = conversation
  const history = store.branches.history(store.branches.lastComplete(conversation))
  if (systemPrompt) yield { role: 'system', text: systemPrompt, id, seq: 0, tokens: 0 }
  yield* itemsIn(history, { from: 0, to: history.length }).filter(isMessage)
}
