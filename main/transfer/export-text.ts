import { failure } from '../../src/failures/failure.ts'
import { ARCHIVE_HEADER } from '../../src/formats/archive.ts'
import { markdownMessage, markdownTitle } from '../../src/formats/markdown.ts'
import { toPlainMessage } from '../../src/formats/plain-export.ts'
import { type Attachment, type Item, isMessage, type Message } from '../../src/history/item.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import { base64Of, dataUrlOf } from '../attachments/base64.ts'
import type { Store } from '../storage/store.ts'
import { checkpointsOf, outlineOf } from './archive-outline.ts'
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

  *archive(store, id) {
    const { conversations, branches } = outlineOf(store, id)
    const written = new Set<string>()
    const files = new Map<string, Attachment['kind']>()
    const noteFiles = (list: readonly Attachment[] = []): void =>
      list.forEach((file) => files.set(file.id, file.kind))
    const archived = (item: Item): Item => {
      if (item.role === 'user') noteFiles(item.attachments)
      return ended(item)
    }
    function* contents(wanted: Attachment['kind']): Generator<object> {
      for (const [fileId, kind] of files) {
        if (kind !== wanted) continue
        const bytes = store.attachments.original(fileId)
        if (bytes || kind === 'image') yield { id: fileId, base64: base64Of(stillThere(bytes)) }
      }
    }
    for (const conversation of conversations) noteFiles(conversation.draftFiles)
    yield `${unclosed({ ...ARCHIVE_HEADER, conversations })},"branches":[`
    for (const [index, branch] of branches.entries()) {
      const { history, end, cuts, ...fields } = branch
      yield `${index > 0 ? ',' : ''}\n${unclosed(fields)},"checkpoints":`
      yield* jsonList(checkpointsOf(branch, written))
      yield ',"cuts":'
      yield* jsonList(cuts)
      yield ',"items":'
      yield* jsonList(itemsIn(history, { from: branch.fork, to: end }).map(archived))
      yield '}'
    }
    yield '],"images":'
    yield* jsonList(contents('image'))
    yield ',"originals":'
    yield* jsonList(contents('text'))
    yield '}\n'
  },
}

/** The messages of the branch on show, folded or not. */
function* transcript(store: Store, id: string): Generator<Message> {
  const { systemPrompt, branchId } = store.conversations.get(id)
  const history = store.branches.history(branchId)
  if (systemPrompt) yield { role: 'system', text: systemPrompt, id, seq: 0, tokens: 0 }
  yield* itemsIn(history, { from: 0, to: history.length }).filter(isMessage)
}

/** Nothing in an archive is still running. */
function ended(item: Item): Item {
  if (item.role === 'assistant' && item.status === 'streaming') return { ...item, status: 'stopped' }
  if (item.role !== 'compaction' || item.compaction.status !== 'running') return item
  return { ...item, compaction: { ...item.compaction, status: 'cancelled', failure: failure('cancelled') } }
}

/** An object's JSON without its last brace, so that more fields can follow. */
function unclosed(fields: object): string {
  return JSON.stringify(fields).slice(0, -1)
}

/** One value to a line. */
function* jsonList(values: Iterable<unknown>): Generator<string> {
  let before = '[\n'
  for (const value of values) {
    yield before + JSON.stringify(value)
    before = ',\n'
  }
  yield before === ',\n' ? '\n]' : '[]'
}
