import type * as z from 'zod/mini'
import type { Attachment, Item } from '../history/item.ts'
import type { Passage, TurnRecall } from '../history/passage.ts'
import type { PinMark } from '../history/pin.ts'
import { endOf, type Range } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import type { Fields } from '../messages/fields.ts'
import { at, Malformed, quoted } from '../messages/malformed.ts'
import {
  branchSchema,
  checkpointSchema,
  type conversationSchema,
  cutSchema,
  itemSchema,
  outlineSchema,
  worksSchema,
} from './archive-schema.ts'
import type { ReadContext } from './read-context.ts'

export const ARCHIVE_HEADER = { format: 'pleat-archive', version: 1 } as const

/** `shownBranch` is a position in `Archive.branches`. */
export type ArchivedConversation = z.infer<typeof conversationSchema>

export interface ArchivedBranch {
  conversationId: string
  /** The position of the earlier branch that owns the item before `fork`. */
  parent: number | null
  fork: number
  /** In a backup: it is another conversation's, which this one was promoted from. */
  borrowed?: boolean
  pinMarks: PinMark[]
  preparedId?: string
  recall?: TurnRecall
  /** Those that no earlier branch needed, each after the one that it continues. */
  checkpoints: Checkpoint[]
  cuts: Cut[]
  items: Item[]
}

/** A conversation and its side conversations, with all that is stored about them. */
export interface Archive {
  kind: 'archive'
  conversations: ArchivedConversation[]
  branches: ArchivedBranch[]
}

export function isArchive(value: Fields): boolean {
  return value.format === ARCHIVE_HEADER.format
}

/** Checks every record and every reference between them. Attachments come out under new ids. */
export function readArchive(source: Fields, context: ReadContext): Archive {
  if (source.version !== ARCHIVE_HEADER.version) {
    const versions = `version ${quoted(source.version)}, and this Pleat reads version ${ARCHIVE_HEADER.version}`
    throw new Malformed(`this archive has ${versions}. Upgrade to open it.`)
  }
  const outline = checked(outlineSchema, source)
  for (const { id, base64 } of [...outline.images, ...(outline.originals ?? [])])
    context.archivedContent(id, base64)
  const renewFile = fileRenewer(context)
  for (const conversation of outline.conversations)
    conversation.draftFiles &&= conversation.draftFiles.map(renewFile)
  const ids = new Set<string>()
  for (const { id, side } of outline.conversations) {
    ensure(
      !ids.has(id) && (side ? ids.has(side.parentId) : ids.size === 0),
      'a side conversation has no parent',
    )
    ids.add(id)
  }

  const branches: ArchivedBranch[] = []
  const checkpoints = new Map<string, Checkpoint>()
  eachOf('branch', outline.branches, (value) => {
    const branch = checked(branchSchema, value) as ArchivedBranch
    const parent = branches[branch.parent ?? -1]
    const forks = parent ? parent.fork < branch.fork && branch.fork <= endOfBranch(parent) : branch.fork === 0
    ensure(forks && ids.has(branch.conversationId), 'it continues a branch that is not there')
    readItems(branch, renewFile)
    checkFolds(branch, checkpoints)
    branches.push(branch)
  })
  for (const { id, shownBranch, side } of outline.conversations) {
    const shown = branches[shownBranch]
    ensure(shown?.conversationId === id && !shown.borrowed, 'a conversation shows a branch that is not there')
    if (side) side.inherited = Math.min(side.inherited, endOfBranch(shown))
  }
  return { kind: 'archive', conversations: outline.conversations, branches }
}

/** An edited message shares its files with the original, and still does afterwards. */
function fileRenewer(context: ReadContext): (file: Attachment) => Attachment {
  const renewed = new Map<string, Attachment>()
  return (file) => {
    const own = renewed.get(file.id) ?? context.archivedFile(file)
    ensure(own !== undefined, `the image ${quoted(file.name)} is missing or unreadable`)
    renewed.set(file.id, own)
    return own
  }
}

function readItems(branch: ArchivedBranch, renewFile: (file: Attachment) => Attachment): void {
  const ids = new Set<string>()
  eachOf('item', branch.items, (value, index) => {
    const item = (branch.items[index] = checked(itemSchema, value) as Item)
    ensure(item.seq === branch.fork + index && !ids.has(item.id), 'it is out of place')
    ids.add(item.id)
    if (item.role === 'user' && item.attachments) item.attachments = item.attachments.map(renewFile)
  })
}

function checkFolds(branch: ArchivedBranch, known: Map<string, Checkpoint>): void {
  const end = endOfBranch(branch)
  const within = (records: readonly { seq: number }[]): boolean => records.every((record) => record.seq < end)
  const foldedEnd = (id: string | undefined): number => {
    const checkpoint = known.get(id ?? '')
    ensure(id === undefined || checkpoint !== undefined, 'it names a checkpoint that is not there')
    return endOf(checkpoint?.folded ?? [])
  }
  eachOf('checkpoint', branch.checkpoints, (value) => {
    const checkpoint = checked(checkpointSchema, value) as Checkpoint
    const { id, previousId, sources, folded, instructions } = checkpoint
    const fits = areRanges(sources, end) && areRanges(folded, end) && within(instructions)
    ensure(
      fits && !known.has(id) && foldedEnd(previousId) <= endOf(folded),
      'it folds items that are not there',
    )
    known.set(id, checkpoint)
  })
  eachOf('cut', branch.cuts, (value) => {
    const cut = checked(cutSchema, value) as unknown as Cut
    const fits = cut.foldedEnd === foldedEnd(cut.headId) && cut.foldedEnd <= end
    ensure(fits && within(cut.cards) && within(cut.pins), 'it names items that are not there')
  })
  ensure(
    foldedEnd(branch.preparedId) <= end &&
      within(branch.pinMarks) &&
      within(ownPassages(branch.recall?.passages ?? [])),
    'it names items that are not there',
  )
}

/** A checkpoint's works, if they are sound. Without them, only those in its newest items are found again. */
export function soundWorks({ foldedWorks, folded }: Checkpoint): Checkpoint['foldedWorks'] {
  const { data } = worksSchema.safeParse(foldedWorks)
  const end = endOf(folded)
  return data?.every(({ versions }) => versions.every(({ seq }) => seq < end)) ? foldedWorks : undefined
}

/** Not those from other conversations of a project. */
export function ownPassages(passages: readonly Passage[]): Passage[] {
  return passages.filter((passage) => passage.conversationId === undefined)
}

function endOfBranch(branch: ArchivedBranch): number {
  return branch.fork + branch.items.length
}

function areRanges(ranges: readonly Range[], end: number): boolean {
  return ranges.every(({ from, to }, index) => from < to && to <= (ranges[index + 1]?.from ?? end))
}

function eachOf(
  name: string,
  values: readonly unknown[],
  read: (value: unknown, index: number) => void,
): void {
  for (const [index, value] of values.entries()) {
    try {
      read(value, index)
    } catch (error) {
      throw at(`${name} ${index + 1}`, error)
    }
  }
}

function checked<Schema extends z.ZodMiniType>(schema: Schema, value: unknown): z.infer<Schema> {
  const result = schema.safeParse(value)
  const field = result.error?.issues[0]?.path.join('.')
  ensure(result.success, `${field ? `"${field}"` : 'it'} is missing or has the wrong form`)
  return result.data
}

function ensure(holds: boolean, cause: string): asserts holds {
  if (!holds) throw new Malformed(`the archive is damaged: ${cause}. Export it again.`)
}
