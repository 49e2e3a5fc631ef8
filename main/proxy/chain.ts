import { createHash } from 'node:crypto'
import { bodyOf } from '../../src/history/item.ts'
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import { naming } from '../../src/headless/followed-history.ts'

/**
 * For each message, a hash of the client and of all that was said up to it. System messages add nothing, since clients
 * change them from turn to turn.
 */
export function chainOf(client: string, messages: readonly unknown[]): string[] {
  const hash = createHash('sha256').update(client)
  return messages.map((message, index) => {
    for (const { draft } of naming(index, () => chatCompletions.read(message))) {
      if (draft.role === 'system') continue
      const body = bodyOf(draft)
      hash.update(`\n${draft.role} ${body.length} ${body}`)
    }
    return hash.copy().digest('base64').slice(0, 22)
  })
}
