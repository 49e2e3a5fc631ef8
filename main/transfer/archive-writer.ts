import { failure } from '../../src/failures/failure.ts'
import { ARCHIVE_HEADER, ownPassages } from '../../src/formats/archive.ts'
import { FILE_FORMAT, RECORD_FORMAT } from '../../src/formats/backup.ts'
import type { Attachment, Item } from '../../src/history/item.ts'
import { base64Of } from '../attachments/base64.ts'
import type { Store } from '../storage/store.ts'
import { checkpointsOf, type OutlinedBranch, outlineOf } from './archive-outline.ts'
import { itemsIn, stillThere } from './stored-items.ts'

/** With every character escaped, this many still make a JSON string that an import takes. */
const LONGEST_PIECE = 8_000_000

/** Writes the archive of one conversation, a record at a time. */
export class ArchiveWriter {
  readonly #store: Store
  readonly #forBackup: boolean
  readonly #head: object
  readonly #branches: OutlinedBranch[]
  /** An archive is one JSON value, so of its many checkpoints only these list their works. */
  readonly #headIds: Set<string | undefined>
  /** What has been written so far: the files that records name, and the checkpoints. */
  readonly #files = new Map<string, Attachment['kind']>()
  readonly #checkpointIds = new Set<string>()

  constructor(store: Store, conversationId: string, forBackup: boolean) {
    this.#store = store
    this.#forBackup = forBackup
    const { conversations, branches } = outlineOf(store, conversationId, forBackup)
    this.#branches = branches
    this.#headIds = new Set(branches.flatMap(({ cuts, preparedId }) => [cuts.at(-1)?.headId, preparedId]))
    this.#head = {
      ...ARCHIVE_HEADER,
      conversations: conversations.map((each) => ({ ...each, draftFiles: this.#noted(each.draftFiles) })),
    }
  }

  *asOneObject(): Generator<string> {
    yield `${unclosed(this.#head)},"branches":[`
    for (const [index, branch] of this.#branches.entries()) {
      yield `${index > 0 ? ',' : ''}\n${unclosed(fieldsOf(branch))}`
      for (const [list, records] of Object.entries(this.#listsOf(branch))) {
        yield `,"${list}":`
        yield* jsonList(records)
      }
      yield '}'
    }
    yield '],"images":'
    yield* jsonList(this.#contents('image'))
    yield ',"originals":'
    yield* jsonList(this.#contents('text'))
    yield '}\n'
  }

  /** For a backup's list. */
  *asElements(): Generator<object> {
    for (const [index, branch] of this.#branches.entries()) {
      for (const [list, records] of Object.entries(this.#listsOf(branch)))
        for (const record of records) yield { format: RECORD_FORMAT, branch: index, list, record }
    }
    for (const kind of ['image', 'text'] as const)
      for (const content of this.#contents(kind)) yield { format: FILE_FORMAT, ...content }
    const branches = this.#branches.map((branch) => ({
      ...fieldsOf(branch),
      checkpoints: [],
      cuts: [],
      items: [],
    }))
    yield { ...this.#head, branches, images: [] }
  }

  #listsOf(branch: OutlinedBranch): Record<string, Iterable<object>> {
    const checkpoints = checkpointsOf(this.#store, branch, this.#checkpointIds)
    const items = itemsIn(this.#store.branches.history(branch.branchId), {
      from: branch.fork,
      to: branch.end,
    })
    return {
      checkpoints: checkpoints.map((each) =>
        this.#forBackup || this.#headIds.has(each.id) ? each : { ...each, foldedWorks: undefined },
      ),
      cuts: branch.cuts,
      items: items.map((item) => this.#archived(item)),
    }
  }

  /** Nothing in an archive is still running. One that may be handed on names no other conversation. */
  #archived(item: Item): object {
    if (item.role === 'user') return { ...item, attachments: this.#noted(item.attachments) }
    if (item.role === 'assistant') {
      const { status, recalled } = item
      return {
        ...item,
        status: status === 'streaming' ? 'stopped' : status,
        recalled: recalled && !this.#forBackup ? ownPassages(recalled) : recalled,
      }
    }
    if (item.role !== 'compaction' || item.compaction.status !== 'running') return item
    return { ...item, compaction: { ...item.compaction, status: 'cancelled', failure: failure('cancelled') } }
  }

  #noted(files: readonly Attachment[] | undefined): object[] | undefined {
    return files?.map((file) => {
      this.#files.set(file.id, file.kind)
      if (file.kind !== 'text' || file.text.length <= LONGEST_PIECE) return file
      const text = Array.from({ length: Math.ceil(file.text.length / LONGEST_PIECE) }, (_, index) =>
        file.text.slice(index * LONGEST_PIECE, (index + 1) * LONGEST_PIECE),
      )
      return { ...file, text }
    })
  }

  *#contents(wanted: Attachment['kind']): Generator<object> {
    for (const [id, kind] of this.#files) {
      if (kind !== wanted) continue
      const bytes = this.#store.attachments.original(id)
      if (bytes || kind === 'image') yield { id, base64: base64Of(stillThere(bytes)) }
    }
  }
}

function fieldsOf({ branchId: _id, end: _end, cuts: _cuts, ...fields }: OutlinedBranch): object {
  return fields
}

/** An object's JSON without its last brace, so that more fields can follow. */
function unclosed(fields: object): string {
  return JSON.stringify(fields).slice(0, -1)
}

/** One value to a line. */
export function* jsonList(values: Iterable<unknown>): Generator<string> {
  let before = '[\n'
  for (const value of values) {
    yield before + JSON.stringify(value)
    before = ',\n'
  }
  yield before === ',\n' ? '\n]' : '[]'
}
