import type { ArrayHistory } from '../history/array-history.ts'
import type { CompactionItem } from '../history/item.ts'
import type { Pin } from '../history/pin.ts'
import { endOf, includes } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import { awaitsReply, newestUserItem } from '../history/turns.ts'
import type { Records } from './state.ts'
import type { Origin } from './transcript.ts'

/** How many checkpoints and cuts are saved (A3). */
const KEPT = 8
/** Cards can be long and are made again with no model, so only the cut in force and the one before it keep theirs. */
const KEPT_WITH_CARDS = 2

export function saveRecords(
  history: ArrayHistory,
  origins: readonly Origin[],
  rows: CompactionItem[],
): Records {
  const checkpoints = keptCheckpoints(history)
  const cuts = history.cuts
    .slice(-KEPT)
    .filter(({ headId }) => headId === undefined || checkpoints.some(({ id }) => id === headId))
    .map((cut, at, all) => (at < all.length - KEPT_WITH_CARDS ? { ...cut, cards: [] } : cut))
  const pinMarks = history.pinMarks()
  const turn = history.recall()
  const question = turn && newestUserItem(history, history.length)
  const recall = question && question.id === turn.userItemId ? { ...turn, seq: question.seq } : undefined

  const pins = [...pinMarks, ...cuts.flatMap((cut) => cut.pins)]
  const placed = [
    ...pins,
    ...pins.flatMap((pin) => pin.later ?? []),
    ...cuts.flatMap((cut) => cut.cards),
    ...rows,
  ]
  const positions = [...placed, ...(recall ? [recall] : [])].map(({ seq }) => seq)
  positions.push(...checkpoints.map(({ folded }) => endOf(folded) - 1))
  const digests = Object.fromEntries(positions.map((seq) => [seq, origins[seq]?.digest ?? '']))
  return { digests, checkpoints, preparedId: history.prepared()?.id, cuts, pinMarks, recall, rows }
}

/** Those in use, then the newest. Oldest first. */
function keptCheckpoints(history: ArrayHistory): Checkpoint[] {
  const find = (id: string | undefined): Checkpoint | undefined => (id ? history.checkpoint(id) : undefined)
  const head = find(history.cut()?.headId)
  const newest = history.prepared() ?? head
  // A redo starts from the checkpoint before the first that it replaces.
  const redone = [find(newest?.firstOutageId), find(newest?.firstQuickId)]
  const inUse = [head, newest, ...redone, ...redone.map((first) => find(first?.previousId))]
  const all = history.checkpoints
  const kept = new Set([...new Set([...inUse, ...all.toReversed()])].filter(Boolean).slice(0, KEPT))
  return all.filter((checkpoint) => kept.has(checkpoint))
}

/** Adds the checkpoints whose sources are still there, and returns them. They change no request. */
export function restoreCheckpoints(
  history: ArrayHistory,
  origins: readonly Origin[],
  saved: Pick<Records, 'checkpoints' | 'digests'>,
): Checkpoint[] {
  const { holds, rebind } = positionsIn(history, origins, saved)
  // The message that awaits a reply is never folded (F4), though an edit may have cut the history back to one that was.
  const question = awaitsReply(history) ? newestUserItem(history, history.length) : undefined
  const valid = saved.checkpoints
    .filter(({ folded, sources }) => [...folded, ...sources].every(({ to }) => holds(to - 1)))
    .filter(({ folded }) => !(question && includes(folded, question.seq)))
    .map((checkpoint) => ({ ...checkpoint, instructions: checkpoint.instructions.map(rebind) }))
  for (const checkpoint of valid) {
    if (!history.checkpoint(checkpoint.id)) history.appendCheckpoint(checkpoint, history.revision, false)
  }
  return valid
}

/** Takes up whatever precedes the host's edits (A3, H4). The rest is folded again when needed. */
export function restoreRecords(history: ArrayHistory, origins: readonly Origin[], saved: Records): void {
  const { holds, rebind } = positionsIn(history, origins, saved)
  const valid = restoreCheckpoints(history, origins, saved)
  const held = <Placed extends { seq: number; itemId: string }>(records: readonly Placed[]): Placed[] =>
    records.filter(({ seq }) => holds(seq)).map(rebind)
  const heldPins = <Kept extends Pin>(pins: readonly Kept[]): Kept[] =>
    held(pins).map((pin) => (pin.later ? { ...pin, later: held(pin.later) } : pin))

  const cuts: Cut[] = []
  for (const cut of saved.cuts) {
    if (cut.headId !== undefined && !history.checkpoint(cut.headId)) continue
    const undoToId = cuts.find(({ id }) => id === cut.undoToId)?.id
    cuts.push({ ...cut, cards: held(cut.cards), pins: heldPins(cut.pins), undoToId })
    history.appendCut(cuts.at(-1)!)
  }
  for (const mark of heldPins(saved.pinMarks)) history.setPinMark(mark.id, mark)

  const wasCutBack = valid.length < saved.checkpoints.length
  const prepared =
    valid.find(({ id }) => id === saved.preparedId) ??
    (wasCutBack ? furthestAfter(history, history.cut()?.headId, valid) : undefined)
  if (prepared) history.appendCheckpoint(prepared, history.revision, true)

  const { recall } = saved
  const question = recall && holds(recall.seq) ? history.read(recall.seq, recall.seq + 1)[0] : undefined
  if (recall && question)
    history.setRecall({ ...recall, userItemId: question.id, passages: held(recall.passages) })
}

/** The checkpoint that folds the most, of those that go on from the head. */
function furthestAfter(
  history: ArrayHistory,
  headId: string | undefined,
  checkpoints: readonly Checkpoint[],
): Checkpoint | undefined {
  const onward = new Set([headId])
  for (const { id, previousId } of checkpoints) {
    if (headId === undefined || onward.has(previousId)) onward.add(id)
  }
  const head = headId === undefined ? undefined : history.checkpoint(headId)
  return checkpoints
    .filter(({ id, folded }) => onward.has(id) && endOf(folded) > endOf(head?.folded ?? []))
    .toSorted((a, b) => endOf(a.folded) - endOf(b.folded))
    .at(-1)
}

function positionsIn(
  history: ArrayHistory,
  origins: readonly Origin[],
  { digests }: Pick<Records, 'digests'>,
) {
  const unchanged = Object.entries(digests)
    .filter(([seq, digest]) => Number(seq) < history.length && origins[Number(seq)]?.digest === digest)
    .reduce((end, [seq]) => Math.max(end, Number(seq) + 1), 0)
  return {
    holds: (seq: number): boolean => seq < unchanged,
    /** A host may give the same message another id, as when it stores it. */
    rebind: <Placed extends { seq: number; itemId: string }>(record: Placed): Placed => ({
      ...record,
      itemId: history.read(record.seq, record.seq + 1)[0]?.id ?? record.itemId,
    }),
  }
}
