import { bodyOf, type Message } from '../../history/item.ts'
import { phrasesIn, subjectTerms, type Vocabulary, vocabularyOf } from '../../history/search/vocabulary.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { wordsOf } from '../../text/terms.ts'
import { DATED, recordsOf } from './records.ts'

/** Why a reply is not a summary of its source (F8). */
export type Rejection = 'empty' | 'repetitive' | 'unrelated' | 'copy' | 'chat-turn'

/** The least share of a reply's terms that its source must hold, if they also share a phrase, if not, and if it only lists words. */
const GROUNDED = { withPhrase: 0.3, alone: 0.5, keywords: 0.85 }
/** A reply in free form is in the user's words if they share this much of the terms of either, and quotes them if this share of its phrases does. */
const USERS = { terms: 0.3, phrases: 0.35 }
/** It draws on one message in ten, up to this many. */
const MOST_DRAWN_ON = 4

/** A reply that repeats this share of a source of some length has only copied it. */
const COPIED = { share: 0.9, leastLength: 500 }

const TOOL_CALL =
  /^[^\n]{0,200}\s*(?:<\W*(?:tool|function|invoke)|\[TOOL_CALLS|\{[^{}]{0,200}"(?:arguments|parameters|input)"\s*:)/i
/** A sentence that speaks in the conversation, where a summary speaks of it: it exclaims, asks, offers or advises. */
const ADDRESSES =
  /[!?！？]\W{0,4}$|\b(?:let(?: me|['’]s)|please|here(?:['’]s| are)|(?:i|you)(?: can| cannot| should| need| will| would|['’](?:ll|d|m)))\b/i
/** What a model puts around a list: a line that announces it or offers more, a code fence or a tag. */
const WRAPPING =
  /^[^\n]{0,200}[:：]\s*\n(?=\s*(?:[-*•#]|\d\.))|^```\w*\n|\n```$|(?<=\n\s*[-*•] [^\n]{0,500})\n\n[^\n]{0,200}[!?]$/g

function joined(parts: readonly Vocabulary[]): Vocabulary {
  return {
    terms: new Set(parts.flatMap((part) => [...part.terms])),
    phrases: new Set(parts.flatMap((part) => [...part.phrases])),
  }
}

function shareIn(terms: Iterable<string>, known: ReadonlySet<string>): number {
  const distinct = [...new Set(terms)]
  return distinct.filter((term) => known.has(term)).length / Math.max(1, distinct.length)
}

/** What is wrong with a reply as a summary of these messages, judged by the words that it shares with them. */
export function faultOfSummary(
  reply: string,
  messages: readonly Message[],
  hasState: boolean,
): Rejection | undefined {
  const lines = recordsOf(reply)
  if (isRepetitive(lines)) return 'repetitive'
  const isInForm = hasState || lines.filter((line) => DATED.test(line)).length * 2 > lines.length
  if (!isInForm && TOOL_CALL.test(reply)) return 'chat-turn'

  const text = lines.map((line) => line.replace(DATED, '').replace(/^\s*\d+[.)] /, '')).join('\n')
  const written = vocabularyOf(text.replace(/\b(?:user|assistant)\b/gi, ''))
  const said = messages.map((message) => ({ role: message.role, ...vocabularyOf(bodyOf(message)) }))
  const source = joined(said)
  const grounded = shareIn(written.terms, source.terms)
  const isRelated =
    shareIn(written.phrases, source.phrases) > 0
      ? grounded >= GROUNDED.withPhrase
      : grounded >= GROUNDED.alone && grounded * written.terms.size >= 3
  const length = messages.reduce((sum, message) => sum + bodyOf(message).length, 0)
  const isAsLong = length > COPIED.leastLength && reply.length > length * COPIED.share
  if (isAsLong && shareIn(source.phrases, written.phrases) > COPIED.share) return 'copy'
  const isTranslated = grounded < GROUNDED.alone && keepsNamesAndFigures(text, source.terms)
  if (isInForm) return isRelated || isTranslated || isOtherScript(written, source) ? undefined : 'unrelated'

  if (addressesUser(reply.replace(WRAPPING, ''))) return 'chat-turn'
  if (isTranslated) return undefined
  if (!isRelated) return 'unrelated'
  // The chat's next reply is on the subject too, but in the assistant's words, and about little of what went before.
  const asked = joined(said.filter(({ role }) => role !== 'assistant'))
  const typed = joined(said.filter(({ role }) => role === 'user'))
  if (shareIn(written.phrases, typed.phrases) >= USERS.phrases) return undefined
  const isKeywords = grounded >= GROUNDED.keywords && written.terms.size > 10
  const isBroad =
    messagesDrawnOn(written, said, isKeywords ? 'terms' : 'phrases') >=
    Math.min(MOST_DRAWN_ON, Math.floor(said.length / 10))
  const isOfTheUser =
    Math.max(shareIn(written.terms, asked.terms), shareIn(typed.terms, written.terms)) >= USERS.terms
  return isOfTheUser && isBroad ? undefined : 'chat-turn'
}

/** It does so first, last or twice. Entries of a list are left aside, since they may quote the user. */
function addressesUser(reply: string): boolean {
  const does = Array.from(sentencesOf(reply), ({ kind, text }) => kind === 'prose' && ADDRESSES.test(text))
  return does.filter(Boolean).length >= 2 || [does[0], does.at(-1)].includes(true)
}

/** How many messages were the first to use one of the reply's terms, or phrases. */
function messagesDrawnOn(written: Vocabulary, said: readonly Vocabulary[], unit: keyof Vocabulary): number {
  const firsts = [...written[unit]].map((words) => said.find((message) => message[unit].has(words)))
  return new Set(firsts.filter(Boolean)).size
}

/** Whether these messages have next to nothing that a summary does not hold already. */
export function addsNothing(messages: readonly Message[], summary: string): boolean {
  const known = new Set(subjectTerms(summary))
  const terms = new Set(messages.flatMap((message) => subjectTerms(bodyOf(message))))
  return [...terms].filter((term) => !known.has(term)).length < 10
}

/** Whether a reply shortens these records to about `share` of their size, and drops neither the old nor the new. */
export function isCompressionOf(reply: string, records: string, share: number): boolean {
  const terms = new Set(subjectTerms(reply))
  const source = subjectTerms(records)
  const halves = [source.slice(0, source.length / 2), source.slice(source.length / 2)]
  return (
    !TOOL_CALL.test(reply) &&
    !isRepetitive(recordsOf(reply)) &&
    shareIn(terms, new Set(source)) >= GROUNDED.alone &&
    halves.every((half) => shareIn(half, terms) >= share / 5)
  )
}

function isRepetitive(lines: readonly string[]): boolean {
  const said = lines
    .map((line) => wordsOf(line.replace(/^\W*\d+[.)] /, '')))
    .filter((words) => words.length > 0)
  const phrases = phrasesIn(said.flat())
  const hasFew = (parts: readonly string[], oneIn: number): boolean =>
    new Set(parts).size * oneIn < parts.length
  return hasFew(said.map(String), 3) || hasFew(phrases, 8)
}

/** Names and figures stay the same in a summary that is written in another language. */
function keepsNamesAndFigures(text: string, source: ReadonlySet<string>): boolean {
  const named = text.match(/(?<=[\p{Ll}\d,] )\p{Lu}[\p{L}\d]+|\d{2,}|\p{sc=Han}{2,}(?=[\s)）"”》,.])/gu) ?? []
  const terms = new Set(subjectTerms(named.join(' ')))
  return terms.size >= 4 && shareIn(terms, source) >= 0.6
}

/** Then no words can be shared, and only the form speaks for a reply. */
function isOtherScript(written: Vocabulary, source: Vocabulary): boolean {
  const isLatin = ({ terms }: Vocabulary): boolean =>
    [...terms].filter((term) => /^[a-z]/.test(term)).length * 2 > terms.size
  return isLatin(written) !== isLatin(source)
}
