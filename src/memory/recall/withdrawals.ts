import type { Passage } from '../../history/passage.ts'
import { isGuess, type Pin } from '../../history/pin.ts'
import { MARKERS } from '../../history/search/markers.ts'
import { seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { memoize } from '../memoize.ts'
import { readingOf } from '../pins/changes.ts'
import { trackInstructions } from '../pins/instructions.ts'
import { laterWordsOf } from '../pins/later-words.ts'
import type { Reach } from './reach.ts'

/** When a rule is followed: how many of the next items are read, and how many uses of each of its words. */
const FOLLOWED = { next: 100, perTerm: 40 }

/**
 * Returns a function that gives the later words that must go with a passage, because it holds an instruction or the
 * reply to one (P3). `instructions` are the branch's. `pins` are in the request, and hold their own guesses already.
 */
export function createWithdrawalFinder(
  history: Reach,
  instructions: readonly Pin[],
  pins: readonly Pin[] = [],
): (passage: Passage) => Passage[] {
  const tracked = instructions.map((pin) => ({
    ...history.fromBranch(pin),
    later: pin.later?.map((words) => history.fromBranch(words)),
  }))
  const followedAt = memoize((seq: number) => (seq < 0 ? [] : follow(history, seq)))
  const isSent = (rule: Pin): boolean => pins.some((pin) => pin.id === rule.id && !pin.suspended)
  const textAt = (seq: number): string => history.read(seq, seq + 1)[0]?.text ?? ''

  return ({ seq, from, to }) => {
    const changed = [...tracked, ...followedAt(seq), ...followedAt(seq - 1)].filter((pin) => pin.later)
    const text = changed.length > 0 ? textAt(seq).slice(from, to) : ''
    return changed
      .filter((pin) => seq === pin.seq || seq === pin.seq + 1 || text.includes(pin.text))
      .flatMap((pin) => laterWordsOf(pin, changed).filter((words) => !isGuess(words) || !isSent(pin)))
      .flatMap((words) => {
        const at = textAt(words.seq).indexOf(words.text)
        const { itemId } = words
        return at < 0
          ? []
          : { itemId, seq: words.seq, from: at, to: at + words.text.length, note: 'correction' }
      })
  }
}

/**
 * The instructions at a position, followed through the index. A checkpoint knows nothing of the tail, of other
 * conversations, or of rules that fell off its list or that an older Pleat revoked and forgot.
 */
function follow(history: Reach, seq: number): Pin[] {
  const rules = trackInstructions([], history.read(seq, seq + 1))
  if (rules.length === 0) return []
  const far = { from: seq + FOLLOWED.next, to: history.length }
  const terms = [MARKERS.change, ...rules.flatMap(({ text }) => readingOf(text).subject)]
  const uses = terms.flatMap((term) =>
    far.from < far.to ? history.index.find([term], far, FOLLOWED.perTerm) : [],
  )
  const places = new Set(uses.filter((key) => traitsOf(key).isTyped).map(seqOf))
  const items = [
    ...history.read(seq, Math.min(far.from, far.to)),
    ...[...places].toSorted((a, b) => a - b).flatMap((at) => history.read(at, at + 1)),
  ]
  return trackInstructions(
    [],
    items.filter((item) => history.areTogether(seq, item.seq)),
  )
}
