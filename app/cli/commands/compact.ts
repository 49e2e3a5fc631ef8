import { existsSync } from 'node:fs'
import { type CommandInput, type CutMetrics, PleatError } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import { conversationIdOf } from '../conversations.ts'
import type { JsonFlags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { withProgress } from '../progress.ts'
import { printSizeBars, sizeByPart } from '../size-bar.ts'
import { counted, explain, figure, note, print, printJson, titleOf } from '../terminal.ts'
import { importWithProgress } from './import.ts'

type CompactFlags = JsonFlags & Pick<CommandInput<'compact'>, 'focus' | 'quick'>

export function run(target: string, flags: CompactFlags): Promise<void> {
  // A mistyped path must not open the data folder, which the app may have locked.
  if (existsSync(target) || /[./\\]/.test(target)) {
    return withService('memory', flags, async (service) => {
      for (const { id } of await importWithProgress(service, [target]))
        await compactAndReport(service, id, flags)
    })
  }
  return withService('write', flags, async (service) => {
    const missing = `"${target}" is neither a file nor a conversation id.`
    await compactAndReport(service, await conversationIdOf(service, target, missing), flags)
  })
}

export async function compactAndReport(
  service: Service,
  conversationId: string,
  flags: CompactFlags,
): Promise<void> {
  const metrics = await compactWithProgress(service, {
    conversationId,
    focus: flags.focus,
    quick: flags.quick,
  })
  const { conversation, state } = await service.call('open', { conversationId })
  const { meter, context } = state
  const before = metrics?.inputTokens ?? meter.used
  const after = metrics?.tokensAfter ?? meter.used
  if (flags.json) {
    const summary = context.summaryAuthor && (await service.call('getCompaction', { conversationId })).summary
    return printJson({ title: conversation.title, before, after, summary, metrics })
  }

  print(`${titleOf(conversation)}\n`, 'bold')
  printSizeBars({ before, after }, meter.limit)
  if (!metrics) return print('Nothing to compact: the latest turns always stay word for word.\n')
  print(`${methodOf(metrics)}. Now in context: ${sizeByPart(meter.parts)}.\n`)
  if (meter.windowSource === 'assumed')
    note(`A window of ${figure(meter.window)} was assumed. Set it with --window.`)
}

/** Having nothing to fold is no failure here, so that a script can compact at any time. */
async function compactWithProgress(
  service: Service,
  input: CommandInput<'compact'>,
): Promise<CutMetrics | undefined> {
  try {
    return (await withProgress(service, 'Compacting', () => service.call('compact', input))).metrics
  } catch (error) {
    if (!(error instanceof PleatError)) throw error
    if (error.failure.code === 'nothing-to-fold') return undefined
    const { state } = await service.call('open', { conversationId: input.conversationId })
    if (input.quick || !state.meter.model || error.failure.code === 'cancelled') throw error
    throw new Error(`${explain(error)}\nAdd --quick for the quick summary, which needs no model.`, {
      cause: error,
    })
  }
}

function methodOf({ outcome, summaryCalls }: CutMetrics): string {
  if (outcome === 'model') return `Summarized by the model in ${counted(summaryCalls, 'call')}`
  return outcome === 'quick' ? 'Folded into the quick summary' : 'Bulky results were replaced by cards'
}
