import { failure } from '../../src/failures/failure.ts'
import { ARCHIVE_HEADER, FILE_FORMAT, ownPassages } from '../../src/formats/archive.ts'
import { markdownMessage, markdownTitle } from '../../src/formats/markdown.ts'
import { toPlainMessage } from '../../src/formats/plain-export.ts'
import { type Attachment, type Item, isMessage, type Message } from '../../src/history/item.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import { base64Of, dataUrlOf } from '../attachments/base64.ts'
import type { Store } from '../storage/store.ts'
import { checkpointsOf, outlineOf } from './archive-outline.ts'
import { itemsIn, stillThere } from './stored-items.ts'

type Files = Map<string, Attachment['kind']>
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
    const files: Files = new Map()
    yield* archiveRecords(store, id, files, false)
    yield ',"images":'
    yield* jsonList(contentsOf(store, files, 'image'))
    yield ',"originals":'
    yield* jsonList(contentsOf(store, files, 'text'))
    yield '}\n'
  },
}

/** An archive as elements of a backup's list. Each file is one, so that files never make it too large to restore. */
export function* backupElements(store: Store, id: string): Generator<string> {
  const files: Files = new Map()
  const records = [...archiveRecords(store, id, files, true)]
  for (const kind of ['image', 'text'] as const)
    for (const content of contentsOf(store, files, kind))
      yield `${JSON.stringify({ format: FILE_FORMAT, ...content })},\n`
  yield* records
  yield ',"images":[]}'
}

/** An archive up to the contents of its files, which are noted in `files`. */
function* archiveRecords(store: Store, id: string, files: Files, forBackup: boolean): Generator<string> {
  const { conversations, branches } = outlineOf(store, id, forBackup)
  const written = new Set<string>()
  const noteFiles = (list: readonly Attachment[] = []): void =>
    list.forEach((file) => files.set(file.id, file.kind))
  const archived = (item: Item): Item => {
    if (item.role === 'user') noteFiles(item.attachments)
    // An archive may be handed on, so it names no other conversation.
    if (item.role === 'assistant' && item.recalled && !forBackup)
      return ended({ ...item, recalled: ownPassages(item.recalled) })
    return ended(item)
  }
  for (const conversation of conversations) noteFiles(conversation.draftFiles)
  yield `${unclosed({ ...ARCHIVE_HEADER, conversations })},"branches":[`
  for (const [index, branch] of branches.entries()) {
    const { history, end, cuts, ...fields } = branch
    yield `${index > 0 ? ',' : ''}\n${unclosed(fields)},"checkpoints":`
    yield* jsonList(
      checkpointsOf(branch, written).map((checkpoint) => ({ ...checkpoint, foldedWorks: undefined })),
    )
    yield ',"cuts":'
    yield* jsonList(cuts)
    yield ',"items":'
    yield* jsonList(itemsIn(history, { from: branch.fork, to: end }).map(archived))
    yield '}'
  }
  yield ']'
}

function* contentsOf(store: Store, files: Files, wanted: Attachment['kind']): Generator<object> {
  for (const [id, kind] of files) {
    if (kind !== wanted) continue
    const bytes = store.attachments.original(id)
    if (bytes || kind === 'image') yield { id, base64: base64Of(stillThere(bytes)) }
  }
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
