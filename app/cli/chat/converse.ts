import type { Service } from 'pleat-chat/main'
import { compactAndReport } from '../commands/compact.ts'
import { printSizeBars, sizeByPart } from '../size-bar.ts'
import { fail, note, print } from '../terminal.ts'
import { openPrompt } from './prompt.ts'
import { runTurn, type Turn } from './turn.ts'

const HELP = `/compact [--quick] [focus]  fold old turns now
/context                    show how full the context is
/retry                      go on with a turn that failed or was stopped
/exit                       leave, as Ctrl+D does. Ctrl+C stops a reply.`

/** The chat as a person at a terminal has it. */
export async function converse(service: Service, conversation: () => Promise<string>): Promise<void> {
  let running: AbortController | undefined
  const prompt = openPrompt(() => (running ? running.abort() : prompt.close()))

  async function act(line: string, conversationId: string, signal: AbortSignal): Promise<void> {
    const approve: Turn['approve'] = async (call) => {
      note(`${call.name} ${call.arguments}`)
      const answer = await prompt.ask('Run this tool? [y]es, [a]lways, [N]o: ', signal).catch(() => '')
      return /^y(es)?$/i.test(answer) ? 'once' : /^a(lways)?$/i.test(answer) ? 'always' : 'deny'
    }
    const [, command, quick, focus] = /^\/(compact|context|retry)(\s+--quick)?(?:\s+(.*))?$/s.exec(line) ?? []
    if (command === 'compact')
      return compactAndReport(service, conversationId, { focus, quick: Boolean(quick) })
    if (command === 'context') {
      const { meter } = (await service.call('open', { conversationId })).state
      printSizeBars({ context: meter.used }, meter.limit)
      return print(`${sizeByPart(meter.parts)}\n`)
    }
    const failure = await runTurn(service, conversationId, { text: command ? undefined : line, approve })
    if (failure && !signal.aborted) fail(failure)
  }

  note('Type a message, or /help.')
  try {
    for await (const line of prompt.messages()) {
      if (/^\/(exit|quit)\s*$/.test(line)) break
      if (line.trim() === '/help') note(HELP)
      else if (line.trim()) {
        const conversationId = await conversation()
        running = new AbortController()
        running.signal.onabort = () => service.call('stop', { conversationId }).catch(fail)
        await act(line, conversationId, running.signal).catch(fail)
        running = undefined
      }
    }
  } finally {
    prompt.close()
  }
  // Each failure was seen when it happened. Only a script needs to hear of it again.
  process.exitCode = 0
}
