import { hash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { bodyOf } from '../../src/history/item.ts'
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import type { Fields } from '../../src/messages/fields.ts'
import type { ReadItem } from '../../src/messages/format.ts'
import { countSystemMessages } from '../../src/messages/formats.ts'
import { naming } from '../../src/messages/malformed.ts'

/** What a request is recognised by. System messages add nothing to it, since clients change them from turn to turn. */
export interface Chain {
  client: string
  /** The request's messages, less the leading system messages. */
  messages: readonly Fields[]
  /** For each of those, a hash of the client and of all that was said up to it. */
  hashes: string[]
  /**
   * The hash that the conversation's next request will hold too. That ends before the newest user message, which some
   * clients send with search results that they then take out again.
   */
  tip: string
  /** The hashes of the last three turns, newest first: where the tip of the request before this one can be. */
  lately: string[]
}

/** What one of the `earlier` chains starts with too is not hashed again, since comparing is several times faster. */
export function chainOf(client: string, given: readonly Fields[], earlier: readonly Chain[]): Chain {
  const offset = countSystemMessages(given)
  const messages = given.slice(offset)
  let hashes: string[] = []
  for (const other of earlier) {
    if (other.client !== client || other.hashes.length <= hashes.length) continue
    const same = messages.findIndex((message, at) => !isDeepStrictEqual(message, other.messages[at]))
    if (same < 0 || same > hashes.length) hashes = other.hashes.slice(0, same < 0 ? messages.length : same)
  }
  for (let at = hashes.length; at < messages.length; at++) {
    const [{ draft }] = naming(offset + at, () => chatCompletions.read(messages[at])) as [ReadItem]
    const before = hashes.at(-1) ?? client
    hashes.push(
      draft.role === 'system' ? before : hash('sha256', `${before} ${draft.role} ${bodyOf(draft)}`, 'base64'),
    )
  }

  const turns = messages.flatMap((message, at) => (message.role === 'user' ? at : []))
  const tip = hashes[Math.max(turns[0] ?? 0, (turns.at(-1) ?? 0) - 1)] ?? client
  return { client, messages, hashes, tip, lately: hashes.slice(turns.at(-4) ?? 0).reverse() }
}
