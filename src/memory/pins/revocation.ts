import type { Pin } from '../../history/pin.ts'
import { isUnspaced, pairsOf, stemOf, wordsOf } from '../../text/terms.ts'
import { subjectWords } from '../recall/vocabulary.ts'
import type { OwnSentence } from './own-words.ts'
import {
  CANCELS,
  CANCELS_ALL,
  FORBIDS,
  isQuestion,
  NAMES_RULE,
  PERMITS,
  plain,
  RELEASES,
  REPLACES,
  SETTINGS,
  SWITCHES,
} from './wording.ts'

/** Words that any instruction, or any revocation, may have. */
const GENERIC = new Set(
  wordsOf(`always never use answer reply respond response write include add keep stop forget ignore disregard drop scrap
    scratch cancel revoke rule instruction request earlier previous last longer anymore need want actually instead ask
    fine ok okay allowed free feel mind take back forward future make sure apply switch change ahead
    immer nie niemals antworte verwende mehr vergiss regel siempre nunca responde usa olvida regla toujours jamais
    réponds utilise oublie règle sempre всегда никогда отвечай 回答 回复 不要 不用 使用 以后 永远 始终 总是 可以 现在 规则`).map(
    stemOf,
  ),
)

interface Reading {
  text: string
  subject: ReadonlySet<string>
  forbids: boolean
  /** Which of `SETTINGS` it sets, or -1. */
  setting: number
}

function read(sentence: string): Reading {
  const text = plain(sentence)
  const terms = subjectWords(wordsOf(text)).flatMap((word) =>
    isUnspaced(word) ? pairsOf(word) : stemOf(word),
  )
  // What comes after the first clause often says the opposite: "Always use tabs, never spaces".
  const forbids = FORBIDS.test(text.split(/(?<=.{12}), (?=not?|never|and|but)/)[0] ?? text)
  return {
    text,
    subject: new Set(terms.filter((term) => !GENERIC.has(term))),
    forbids,
    setting: SETTINGS.findIndex((setting) => setting.test(text)),
  }
}

const readings = new WeakMap<Pin, Reading>()

function readingOf(pin: Pin): Reading {
  const reading = readings.get(pin) ?? read(pin.text)
  readings.set(pin, reading)
  return reading
}

const sharedBy = (a: Reading, b: Reading): number =>
  [...a.subject].filter((term) => b.subject.has(term)).length

/** A rule with a scope of its own, such as "in commit messages", stands beside the general one. */
function setsOtherwise(next: Reading, rule: Reading): boolean {
  if (next.setting < 0 || next.setting !== rule.setting || rule.forbids) return false
  const differing = Math.max(next.subject.size, rule.subject.size) - sharedBy(next, rule)
  return differing > 0 && differing <= 2
}

const REVOKING = [CANCELS, PERMITS, RELEASES, SWITCHES]

export function hasRevokingWords(unquoted: string): boolean {
  const text = plain(unquoted)
  return !isQuestion(text) && REVOKING.some((wording) => wording.test(text))
}

/** The pins that a sentence such as "You can use emoji again" takes back. */
export function revokedBy({ text: sentence, unquoted }: OwnSentence, pins: readonly Pin[]): Pin[] {
  const text = plain(unquoted)
  const [cancels, permits, releases, switches] = REVOKING.map((wording) => wording.test(text))
  const said = read(sentence)
  if (switches && said.setting >= 0 && !said.forbids) {
    return pins.filter((pin) => setsOtherwise(said, readingOf(pin)))
  }
  if (cancels && said.subject.size === 0) {
    if (CANCELS_ALL.test(text)) return [...pins]
    return /\b(?:rule|instruction)\b/.test(text) ? pins.slice(-1) : []
  }
  const namesRule = cancels && NAMES_RULE.test(text)
  const overlaps = pins.map((pin) => {
    const rule = readingOf(pin)
    if (!(cancels || (rule.forbids ? permits : releases))) return 0
    const shared = sharedBy(said, rule)
    // "Forget the hotel prices" shares a word with "Show prices in euros", and is about something else.
    const isAboutIt =
      shared * 2 > said.subject.size || shared === rule.subject.size || (namesRule && shared > 0)
    return isAboutIt && (namesRule || shared * 3 >= said.subject.size) ? shared : 0
  })
  const most = Math.max(1, ...overlaps)
  return pins.filter((_, at) => overlaps[at] === most)
}

/** The pins that a new instruction repeats, contradicts or sets another value for. */
export function replacedBy(instruction: string, pins: readonly Pin[]): Pin[] {
  const next = read(instruction)
  return pins.filter((pin) => {
    const rule = readingOf(pin)
    const shared = sharedBy(next, rule)
    const larger = Math.max(next.subject.size, rule.subject.size)
    if (next.text === rule.text || (shared > 0 && shared === larger)) return true
    if (next.forbids !== rule.forbids)
      return shared > 0 && shared === rule.subject.size && shared * 2 >= larger
    if (next.forbids) return false
    if (setsOtherwise(next, rule)) return true
    return REPLACES.test(next.text) && shared > 0 && shared * 2 >= rule.subject.size
  })
}

/** Whether a sentence gives any ground for a model's claim that the user took a pin back. */
export function mayRevoke({ unquoted }: OwnSentence, pin: Pin): boolean {
  const said = read(unquoted)
  const rule = readingOf(pin)
  const isAboutIt = sharedBy(said, rule) > 0 || (said.setting >= 0 && said.setting === rule.setting)
  const changes = [
    CANCELS,
    PERMITS,
    RELEASES,
    REPLACES,
    rule.forbids ? /\b(?:again|now|fine|ok|okay)\b/ : FORBIDS,
  ]
  return isAboutIt && !isQuestion(said.text) && changes.some((wording) => wording.test(said.text))
}
