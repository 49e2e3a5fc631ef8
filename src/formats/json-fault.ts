import { LIMITS } from '../limits.ts'
import { at, Malformed } from '../messages/malformed.ts'

export interface Place {
  line: number
  column: number
}

export function describePlace({ line, column }: Place): string {
  return `line ${line}, column ${column}`
}

/** The place at the end of a text. */
export function after({ line, column }: Place, text: string): Place {
  let lineStart = 1 - column
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', lineStart)) {
    line++
    lineStart = end + 1
  }
  return { line, column: text.length - lineStart + 1 }
}

/** The verifier holds back this many characters, in case a word or an escape goes on. */
const HELD_BACK = 16

/**
 * Says where and why a text is not JSON, which `JSON.parse` does not always tell. `lead` is JSON that stands for what
 * came before it, and `endsFile` says that nothing follows.
 */
export async function findFault(
  { lead, text, start }: { lead: string; text: string; start: Place },
  endsFile: boolean,
): Promise<unknown> {
  const { jsonVerifier } = await import('stream-json/core/utils/verifier.js')
  const verify = jsonVerifier({ maxDepth: LIMITS.treeNesting + 1 })
  const fault = (offset: number, cause: string): unknown =>
    at(describePlace(after(start, text.slice(0, offset))), new Malformed(cause))
  try {
    verify(lead + text)
    if (!endsFile) verify(' '.repeat(2 * HELD_BACK))
    return fault(text.length, 'the file ends too early. Download or save it again.')
  } catch (error) {
    const { offset, message } = error as Error & { offset?: number }
    if (offset === undefined) return error
    const cause = message.replace(/^.*(?:input:|Verifier has) /, '')
    return fault(offset - lead.length, `this is not valid JSON (${cause}).`)
  }
}
