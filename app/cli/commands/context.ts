import type { Inspection } from 'pleat-chat'
import { conversationIdOf } from '../conversations.ts'
import type { JsonFlags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { sizeByPart } from '../size-bar.ts'
import { figure, print, printJson } from '../terminal.ts'

export function run(id: string, flags: JsonFlags & { next?: string[] }): Promise<void> {
  return withService('read', flags, async (service) => {
    const conversationId = await conversationIdOf(service, id)
    for (const next of flags.next ?? [undefined]) {
      const request = await service.call('inspect', { conversationId, next })
      const { messages, tokens, provisional } = request
      if (flags.json) await printJson({ messages, tokens, ...(provisional && { provisional }) })
      else printRequest(request)
    }
  })
}

function printRequest({ messages, tokens, parts, provisional }: Inspection): void {
  for (const { role, content, tool_calls: calls = [] } of messages) {
    const body = Array.isArray(content)
      ? content.map((part) => ('text' in part ? part.text : '[image]'))
      : [content]
    const lines = [...body, ...calls.map((call) => `[${call.function.name} ${call.function.arguments}]`)]
    print(`── ${role} ──\n`, 'bold')
    print(`${lines.filter(Boolean).join('\n')}\n\n`)
  }
  print(`${figure(tokens)} tokens: ${sizeByPart(parts)}\n`, 'bold')
  if (provisional) print('Provisional: it would not fit, so the quick summary folded it in memory.\n', 'dim')
}
