/** Terms that find what the user typed by what it does, whatever it is about. No word starts with an underscore. */
export const MARKERS = {
  preference: '_prefers',
  correction: '_corrects',
  change: '_changes',
  /** A short message that asks nothing. */
  remark: '_remarks',
} as const

/** Matches any of some words, and in an unspaced script any of some strings. */
export function anyOf(words: string, unspaced?: string): RegExp {
  const choice = words.replace(/\s*\n\s*/g, '|')
  return new RegExp(
    String.raw`(?<![\p{L}\p{N}])(?:${choice})(?![\p{L}\p{N}])${unspaced ? `|${unspaced}` : ''}`,
    'iu',
  )
}

const PREFERENCE = anyOf(
  String.raw`i (?:\w+ )?prefer|i['’]d rather|my (?:favou?rite|preference)|i (?:don['’]t|do not) (?:like|eat|drink)|i['’]m (?:allergic|vegan|vegetarian)
  bevorzuge|lieber|prefiero|je préfère|prefiro|preferisco|предпочитаю`,
  '我(?:更|最|不)喜欢|が好き',
)
/** It says that something said before was wrong. */
export const CORRECTION = anyOf(
  String.raw`correction|i meant|my (?:mistake|bad)|(?:scratch|ignore|forget) that|misspoke|misread|typo|i was wrong|got (?:\w+ ){1,2}wrong
  made a mistake|change of plans?|update(?=:)|korrektur|berichtigung|ich meinte|geirrt|vertan|planänderung
  corrección|corrijo|me equivoqué|quise decir|rectificati\p{L}+|me suis trompée?|correção|correzione|поправка|ошиб(?:ся|лась)`,
  '更正|纠正|[说记写搞弄]错|訂正|間違え|정정',
)
/** It says that something is no longer as it was. */
const CHANGE = anyOf(
  String.raw`actually|sorry|oops|wait|instead|after all|turns out|no longer|make (?:it|that)|now|moved?|changed|rescheduled|postponed
  pushed|brought forward|switched|cancell?ed|raised|lowered|went (?:up|down)|(?:up|down) to|dropped|doch|jetzt|nun|statt|stattdessen|verschoben|verlegt|geändert
  perdón|ahora|al final|cambi\p{L}+|movi\p{L}+|aplaz\p{L}+|finalement|maintenant|déplacée?|reportée?|changée?|перенес\p{L}*|теперь`,
  '改[到成为在了]|推迟|提前|取消|其实|不对|换[到成]|変更|延期|やっぱり|변경',
)

const LONGEST_REMARK = 200

export function markersOf(typed: string): string[] {
  const markers: string[] = []
  if (PREFERENCE.test(typed)) markers.push(MARKERS.preference)
  if (CORRECTION.test(typed)) markers.push(MARKERS.correction)
  else if (CHANGE.test(typed)) markers.push(MARKERS.change)
  if (typed.length <= LONGEST_REMARK && !/[?？؟]/.test(typed)) markers.push(MARKERS.remark)
  return markers
}
