import { termsOf } from '../../text/terms.ts'
import { recordsOf } from './records.ts'

/** Why a reply is not a summary of its source. */
export type Rejection = 'empty' | 'repetitive' | 'unrelated'

/** What is wrong with a reply as a summary of these passages, if anything. */
export function faultOf(reply: string, passages: readonly string[]): Rejection | undefined {
  const lines = recordsOf(reply)
  if (lines.length === 0) return 'empty'
  if (new Set(lines).size * 3 < lines.length) return 'repetitive'
  const source = termsOf(passages.join('\n'))
  const terms = [...termsOf(reply)].filter((term) => term.length > 3 || /[^a-z]/.test(term))
  return terms.filter((term) => source.has(term)).length * 3 < terms.length ? 'unrelated' : undefined
}
