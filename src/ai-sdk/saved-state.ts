import type { Learned } from '../context/model-limits.ts'
import { PleatError } from '../failures/failure.ts'
import { fingerprint } from '../text/fingerprint.ts'
import type { History } from '../history/history.ts'
import { endOf } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import type { TurnRecall } from '../history/passage.ts'

/** What to keep between turns: plain JSON, about the size of one summary. It quotes the conversation, so store it as such. */
export interface PrepareStepState {
  version: 1
  /** Random. It finds what this process still holds of the conversation. */
  key: string
  /** Each with a digest of the messages that it stands for, so that an edited history is noticed. */
  checkpoints: { checkpoint: Checkpoint; digest: string }[]
  preparedId?: string
  cut?: Cut
  recall?: TurnRecall
  learned: Record<string, Learned>
}

function digestOf(history: History, checkpoint: Checkpoint): string {
  const ids = history.read(0, endOf(checkpoint.folded)).map((item) => item.id)
  return fingerprint(ids.join())
}

const digests = new WeakMap<Checkpoint, string>()

export function saveState(key: string, history: History, learned: Record<string, Learned>): PrepareStepState {
  const find = (id: string | undefined): Checkpoint | undefined =>
    id === undefined ? undefined : history.checkpoint(id)
  const cut = history.cut()
  const head = find(cut?.headId)
  const prepared = history.prepared()
  // A redo after an outage starts from the checkpoint before it.
  const outage = find((prepared ?? head)?.firstOutageId)
  const needed = new Set(
    [find(outage?.previousId), outage, head, prepared].filter((kept) => kept !== undefined),
  )
  const checkpoints = [...needed].map((checkpoint) => {
    if (!digests.has(checkpoint)) digests.set(checkpoint, digestOf(history, checkpoint))
    return { checkpoint, digest: digests.get(checkpoint)! }
  })
  return {
    version: 1,
    key,
    checkpoints,
    preparedId: prepared?.id,
    cut,
    recall: history.recall(),
    learned: { ...learned },
  }
}

export function checkState(state: PrepareStepState | undefined): void {
  if (state === undefined || (state?.version === 1 && Array.isArray(state.checkpoints))) return
  throw new PleatError(
    'invalid-input',
    'The option "state" must be a value that onState was given, parsed from JSON.',
  )
}

/** Takes up whatever still matches the history (H4). The rest is folded again when needed. */
export function restoreState(history: History, state: PrepareStepState): void {
  const valid = state.checkpoints
    .filter(({ checkpoint, digest }) => digest === digestOf(history, checkpoint))
    .map(({ checkpoint }) => checkpoint)
  const prepared = valid.find(({ id }) => id === state.preparedId)
  for (const checkpoint of valid) history.appendCheckpoint(checkpoint, history.revision, false)
  const { cut, recall } = state
  if (cut && cut.headId !== undefined && !history.checkpoint(cut.headId)) return
  if (cut) {
    const cards = cut.cards.filter(({ seq, itemId }) => history.read(seq, seq + 1)[0]?.id === itemId)
    history.appendCut({ ...cut, cards, undoToId: undefined })
  }
  if (prepared) history.appendCheckpoint(prepared, history.revision, true)
  if (recall) history.setRecall(recall)
}
