import type { RequestContext } from '../../context/request-context.ts'
import type { ReadonlyHistory } from '../../history/history.ts'
import { bodyOf, isMessage, type Item } from '../../history/item.ts'
import type { Checkpoint } from '../../history/records.ts'
import { seqOf } from '../../history/search/passage-key.ts'
import { detailsIn } from '../../memory/loss/details.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { termsOf } from '../../text/terms.ts'

/** A record repeats a sentence when this share of the shorter one's words is in the other. */
const REPEATED = 0.7
const DATE_LABEL = /^\W*\[[^\]]{1,30}\]/

/** What was folded before a deletion took its summaries. It holds nothing of the deleted items, so it can be stored. */
export interface Gap extends Pick<Checkpoint, 'folded' | 'userRecords' | 'instructions'> {
  /** The deletion may have changed which instructions stand, so they must be found again. */
  pinsInDoubt?: boolean
}

/** `before` is the head that was in force, or a gap that is not covered yet. */
export function gapAfter(
  { history, policy }: Pick<RequestContext, 'history' | 'policy'>,
  before: Gap,
  erased: readonly Item[],
): Gap {
  const ids = new Set(erased.map(({ id }) => id))
  const stays = ({ itemId }: { itemId: string }): boolean => !ids.has(itemId)
  return {
    folded: before.folded,
    userRecords: recordsThatSurvive(history, before.userRecords, erased),
    instructions: before.instructions
      .filter(stays)
      .map((pin) => ({ ...pin, later: pin.later?.filter(stays) })),
    pinsInDoubt:
      before.pinsInDoubt ||
      !before.instructions.every((pin) => stays(pin) && (pin.later ?? []).every(stays)) ||
      erased.some((item) => isMessage(item) && policy.pins?.(item)),
  }
}

/** The user's corrections to a summary, less those that repeat a deleted message or a detail that only it held (H5). */
function recordsThatSurvive(
  history: ReadonlyHistory,
  records: readonly string[],
  erased: readonly Item[],
): string[] {
  if (records.length === 0) return []
  const text = erased.map(bodyOf).join('\n\n')
  const allTerms = termsOf(text)
  const sentences = Array.from(sentencesOf(text), (sentence) => termsOf(sentence.text))
  const saidElsewhere = (terms: string[]): boolean =>
    history.index
      .find(terms, { from: 0, to: history.length }, 8)
      .some((key) => history.read(seqOf(key), seqOf(key) + 1).some(isMessage))

  return records.filter((record) => {
    const words = record.replace(DATE_LABEL, '')
    const terms = [...termsOf(words)]
    const repeats = (sentence: Set<string>): boolean => {
      const shared = terms.filter((term) => sentence.has(term)).length
      return (
        shared >= Math.min(3, terms.length, allTerms.size) &&
        shared >= REPEATED * Math.min(terms.length, sentence.size)
      )
    }
    const details = detailsIn(words).map((detail) => [...termsOf(detail.text)])
    const leaks = (detail: string[]): boolean =>
      detail.every((term) => allTerms.has(term)) && !saidElsewhere(detail)
    return !sentences.some(repeats) && !details.some(leaks)
  })
}
