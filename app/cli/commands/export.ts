import type { CommandInput } from 'pleat-chat'
import { conversationIdOf } from '../conversations.ts'
import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { printInStep } from '../terminal.ts'

export function run(id: string, flags: Flags & Pick<CommandInput<'export'>, 'format'>): Promise<void> {
  return withService('read', { data: flags.data }, async (service) => {
    const conversationId = await conversationIdOf(service, id)
    let next: string | undefined
    do {
      const piece = await service.call('export', { conversationId, format: flags.format, next })
      await printInStep(piece.text)
      next = piece.next
    } while (next)
  })
}
