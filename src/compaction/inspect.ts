import type { UserItem } from '../history/item.ts'
import type { Range } from '../history/ranges.ts'
import { SketchHistory } from '../history/sketch-history.ts'
import type { Assembled } from '../request/assemble.ts'
import { inForce, contextOf, type RequestInputs } from '../context/request-context.ts'
import { checkMessageFits } from './check-fit.ts'
import { NO_JOURNAL } from './compaction.ts'
import { Compactor } from './compactor.ts'

/** The request that would be sent, worked out by the same ladder on a sketch. It stores nothing and calls no model. */
export async function inspectRequest(
  inputs: RequestInputs,
  next?: Omit<UserItem, 'seq'>,
): Promise<Assembled & { provisional: boolean; folded: Range[] }> {
  const history = new SketchHistory(inputs.history)
  const sketch: RequestInputs = {
    ...inputs,
    history,
    policy: { ...inputs.policy, onMetrics: undefined },
    writer: undefined,
    compressor: undefined,
  }
  if (next) {
    checkMessageFits(contextOf(sketch), next)
    history.append(next)
  }
  let provisional = false
  const compactor = new Compactor({
    inputs: () => sketch,
    journal: {
      record(rowId, progress, write) {
        provisional ||= progress.status === 'running'
        NO_JOURNAL.record(rowId, progress, write)
      },
    },
  })
  if (!sketch.autoCompact && !compactor.cutIfReady().size.fits) provisional = sketch.autoCompact = true
  const assembled = await compactor.prepareRequest(new AbortController().signal)
  return { ...assembled, provisional, folded: inForce(history).head?.folded ?? [] }
}
