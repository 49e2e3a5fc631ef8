import { createHash } from 'node:crypto'
import { bodyOf } from '../../src/history/item.ts'
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import { fieldsOf } from '../../src/messages/fields.ts'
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

/**
 * The hash that the conversation's next request will hold too. That ends before the newest user message, which some
 * clients send with search results that they then take out again.
 */
export function tipOf(chain: readonly string[], messages: readonly unknown[]): string {
  const roles = messages.map((message) => fieldsOf(message).role)
  const newest = roles.lastIndexOf('user')
  return newest > roles.indexOf('user') ? chain[newest - 1]! : chain.at(-1)!
}
