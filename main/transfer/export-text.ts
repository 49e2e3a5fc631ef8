import { failure } from '../../src/failures/failure.ts'
import { ARCHIVE_HEADER } from '../../src/formats/archive.ts'
import { markdownMessage, markdownTitle } from '../../src/formats/markdown.ts'
import { toPlainMessage } from '../../src/formats/plain-export.ts'
import { type Item, isMessage, type Message } from '../../src/history/item.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import { base64Of, dataUrlOf } from '../attachments/images.ts'
import type { Store } from '../storage/store.ts'
import { type OutlinedBranch, outlineOf } from './archive-outline.ts'
import { jsonList, unclosed } from './json-text.ts'
import { itemsIn, stillThere } from './stored-items.ts'

type Writer = (store: Store, conversationId: string) => Generator<string>

/** Each gives an export a record at a time. */
export const writers: Record<CommandInput<'export'>['format'], Writer> = {
  *messages(store, id) {
    const plain = transcript(store, id).map((message) =>
      toPlainMessage(message, (image) =>
        dataUrlOf(image.mediaType, stillThere(store.attachments.imageBytes(image.id))),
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
    const imageIds = new Set<string>()
    const archived = (item: Item): Item => {
      for (const file of (item.role === 'user' && item.attachments) || [])
        if (file.kind === 'image') imageIds.add(file.id)
      return ended(item)
    }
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
    yield* jsonList(
      imageIds.values().map((id) => ({ id, base64: base64Of(stillThere(store.attachments.imageBytes(id))) })),
    )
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

/** The chains that the branch's cuts name, oldest first, less what is already written. */
function* checkpointsOf(
  { history, cuts, preparedId }: OutlinedBranch,
  written: Set<string>,
): Generator<Checkpoint> {
  for (const headId of [...cuts.map((cut) => cut.headId), preparedId]) {
    const chain: Checkpoint[] = []
    for (let id = headId; id !== undefined && !written.has(id); id = chain.at(-1)?.previousId) {
      chain.push(stillThere(history.checkpoint(id)))
      written.add(id)
    }
    yield* chain.toReversed()
  }
}

/** Nothing in an archive is still running. */
function ended(item: Item): Item {
  if (item.role === 'assistant' && item.status === 'streaming') return { ...item, status: 'stopped' }
  if (item.role !== 'compaction' || item.compaction.status !== 'running') return item
  return { ...item, compaction: { ...item.compaction, status: 'cancelled', failure: failure('cancelled') } }
}
