import { conversationIdOf } from '../conversations.ts'
import type { JsonFlags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { note, printJson, printTable } from '../terminal.ts'

export function run(id: string, flags: JsonFlags): Promise<void> {
  return withService('read', { data: flags.data }, async (service) => {
    const cuts = await service.call('stats', { conversationId: await conversationIdOf(service, id) })
    if (flags.json) return printJson(cuts)
    if (cuts.length === 0) return note('This conversation has not been compacted.')
    printTable(
      ['AT', 'TRIGGER', 'OUTCOME', 'BEFORE', 'AFTER', 'KEPT', 'SUMMARY', 'WINDOW', 'CALLS', 'MS'],
      cuts.map((cut) =>
        [
          cut.at.replace(/\.\d+/, ''),
          cut.trigger,
          cut.outcome,
          cut.inputTokens,
          cut.tokensAfter,
          cut.retainedTokens,
          cut.summaryTokens,
          cut.window,
          cut.summaryCalls,
          Math.round(cut.durationMs),
        ].map(String),
      ),
    )
  })
}
