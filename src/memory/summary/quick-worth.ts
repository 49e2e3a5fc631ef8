import { detailsIn, weightOf } from '../loss/details.ts'
import { plain } from '../pins/wording.ts'

const { raw } = String

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'u')

/** What a later turn is likely to need, by how it is usually worded. */
const SIGNS: readonly (readonly [weight: number, wording: RegExp])[] = [
  // Corrections
  [
    2.5,
    anyOf(
      raw`\b(?:correction|mistake|instead|no longer|any ?more|changed (?:to|from|my|the)|moved to|rescheduled|postponed|cancell?ed|updated|turns out|i meant|scratch that|forget (?:what|the|that)|is now|are now|korrektur|stattdessen|en realidad|en fait|na verdade)\b`,
      '^actually|更正|改[成为到]|不是.{1,20}而是|訂正|変更|на самом деле',
    ),
  ],
  // Decisions
  [
    2,
    anyOf(
      raw`\b(?:decided|decision|agreed|chose|chosen|settled on|go(?:ing)? with|let's (?:use|go|do|keep)|we(?:'ll| will) (?:use|go|keep|take|need)|confirmed|approved|booked|signed|entschieden|beschlossen|decid[ií]\w*|décid\w*|deciso)(?!\p{L})`,
      '决定|確定|确定|決め|決定|결정|решил',
    ),
  ],
  // Work that is open or finished
  [
    2,
    anyOf(
      raw`\b(?:to-?do|still (?:need|have|open|to)|remain(?:s|ing)|pending|blocked|deadline|due|next step|not yet|(?:i|we) (?:need|have|plan) to|done|finished|completed|fixed|failed|erledigt|offen|frist|pendiente|terminado|terminé|échéance)(?!\p{L})`,
      '完成|还[需没要]|截止|待办|完了|締め?切|완료|осталось|готово',
    ),
  ],
  // Preferences and constraints
  [
    2,
    anyOf(
      raw`\b(?:i (?:prefer|hate|dislike|can't|cannot|don't (?:like|want|eat))|vegan|vegetarian|favou?rite|budget|must(?! have| be| feel)|my name|i(?: am|'m) an? |i (?:live|work)|bevorzuge|prefiero|préfère|prefiro)`,
      '喜欢|预算|必须[^的]|我叫|我是|我住|好き|予算|предпочитаю',
    ),
  ],
  // What it would do harm to forget
  [
    4,
    anyOf(
      raw`allerg|alerg|аллерг|过敏|アレルギー|\b(?:diagnosed|medication|wheelchair|(?:remember|note) that|important:)`,
    ),
  ],
  // Things that happened, and facts about the speaker
  [
    1,
    anyOf(
      raw`\b(?:(?:i|we)(?:'ve| have)? (?:just |recently |finally |also )?(?:\w{3,}ed|went|got|had|bought|met|made|took|won|lost|found|ran|wrote|began)|yesterday|tomorrow|(?:last|next) (?:week|month|year|night|\w+day)|ago)\b`,
    ),
  ],
  [0.5, anyOf(raw`\b(?:my|our|mein\w*|mis?|mon|ma|meu|minha)\b|我的|私の`)],
]

/** Courtesy, praise and the announcing of what follows. */
const FILLER = anyOf(
  raw`^(?:\p{L}+: )?(?:thanks?|hi|hey|hello|wow|sure|certainly|absolutely|of course|great|glad|congrats|good (?:luck|to)|that(?:'s| is| sounds)|sounds|here(?:'s| is| are)|let me|now let|by following|would you like|feel free|if you (?:have|need)|i hope|you're)\b`,
  raw`[:：]$`,
)

/** Out of its context, such a sentence is about nobody knows what. */
const LEANS_ON_CONTEXT = /^(?:it|they|he|she|this|that|these|those|the other|both|neither)\b/

const MOST_FOR_DETAILS = 6

/** How much a sentence is worth keeping, whoever said it and whenever. Always above zero. */
export function worthOf(sentence: string): number {
  const text = plain(sentence).toLowerCase()
  const details = detailsIn(sentence).reduce((sum, detail) => sum + weightOf(detail), 0)
  let worth = 0.5 + Math.min(MOST_FOR_DETAILS, details)
  for (const [weight, wording] of SIGNS) if (wording.test(text)) worth += weight
  if (FILLER.test(text)) worth *= 0.4
  if (LEANS_ON_CONTEXT.test(text)) worth *= 0.7
  if (text.length < 12) worth *= 0.5
  if (/[?？]$/.test(text)) worth *= 0.6
  return worth
}
