import type { UserItem } from '../history/item.ts'
import type { Range } from '../history/ranges.ts'
import { SketchHistory } from '../history/sketch-history.ts'
import type { Assembled } from '../request/assemble.ts'
import { inForce, sceneOf, type Setting } from '../request/scene.ts'
import { checkMessageFits } from './admit.ts'
import { NO_JOURNAL } from './compaction.ts'
import { Compactor } from './compactor.ts'

/** The request that would be sent, worked out by the same ladder on a sketch. It stores nothing and calls no model. */
export async function inspectRequest(
  setting: Setting,
  next?: Omit<UserItem, 'seq'>,
): Promise<Assembled & { provisional: boolean; folded: Range[] }> {
  const history = new SketchHistory(setting.history)
  const sketch: Setting = {
    ...setting,
    history,
    policy: { ...setting.policy, onMetrics: undefined },
    writer: undefined,
    compressor: undefined,
  }
  if (next) {
    checkMessageFits(sceneOf(sketch), next)
    history.append(next)
  }
  let provisional = false
  const compactor = new Compactor({
    setting: () => sketch,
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
