/** The few words by which a lasting instruction, or a change to one, is known. A summary model finds the rest. */

/** Matches any of the alternatives as whole words, in any case. `\b` knows only ASCII letters. */
export function words(...alternatives: string[]): RegExp {
  const letter = '[a-zà-ɏа-ӿ]'
  return new RegExp(`(?<!${letter})(?:${alternatives.join('|')})(?!(?<=${letter})${letter})`, 'i')
}

/** One kind of apostrophe and no emphasis marks: what the patterns expect. */
export function plain(sentence: string): string {
  return sentence.replaceAll('’', "'").replaceAll('*', '')
}

const WHOLE = '(?:whole |entire )?(?:chat|conversation|session|thread|project|repo|repository|codebase)'
const REPLY = '(?:answers?|repl(?:y|ies)|responses?)'

/** Says in so many words that later replies are meant. */
export const FROM_NOW_ON = words(
  'from (?:now|here|this point) (?:on|onwards?|forward)|going forward|moving forward,|henceforth|until (?:further notice|i say)|in future|in the future,|(?:in|for) all future(?: \\w+)?|at all times(?<!(?:must|should) .*)',
  `(?:(?:for )?the rest of|throughout) (?:this|the|our) ${WHOLE}|for (?:this|the|our) (?=whole|entire)${WHOLE}|standing rule|^as a rule|in everything you`,
  `(?:(?:in|for|with) )?(?:every|each|all|any(?= of)|future)(?<!thanks for all)(?: of)?(?: your)? ${REPLY}`,
)

/** Ties a sentence to one message or task. */
export const THIS_ONCE = words(
  `(?:for|in|on|just|only) th(?:is|at|ese)(?! ${WHOLE}| point)|this (?:time|once|one)|for (?:now|once|today)|today only|^today`,
  `next (?:\\w+ )?(?:${REPLY}|questions?|messages?)`,
  'diesmal|für diese[nrs]?|esta vez|para est[ae]|cette fois|pour ce(?:tte)?|desta vez|questa volta|на этот раз|[这這]次|今回|이번',
)

export function isQuestion(sentence: string): boolean {
  return /[?？]$/.test(sentence) && !/\b(?:can|could|would|will) (?:you|we)\b/i.test(sentence)
}
