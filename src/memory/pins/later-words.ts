import type { RequestContext } from '../../context/request-context.ts'
import type { Passage } from '../../history/passage.ts'
import type { Checkpoint } from '../../history/records.ts'

/** The later words that must go with these passages, because they hold an instruction or the reply to one (P3). */
export function laterWordsFor(
  { history }: Pick<RequestContext, 'history'>,
  head: Checkpoint | undefined,
  passages: readonly Passage[],
): Passage[] {
  const changed = head?.instructions.filter((pin) => pin.later) ?? []
  if (changed.length === 0) return []
  const textAt = (seq: number): string => history.read(seq, seq + 1)[0]?.text ?? ''
  const recalled = passages.map(({ seq, from, to }) => ({ seq, text: textAt(seq).slice(from, to) }))
  return changed
    .filter((pin) =>
      recalled.some(({ seq, text }) => seq === pin.seq || seq === pin.seq + 1 || text.includes(pin.text)),
    )
    .flatMap((pin) => pin.later ?? [])
    .flatMap(({ itemId, seq, text }) => {
      const from = textAt(seq).indexOf(text)
      return from < 0 ? [] : { itemId, seq, from, to: from + text.length }
    })
}
