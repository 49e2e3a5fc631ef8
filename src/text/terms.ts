import { stemmer } from 'stemmer'

/** Scripts whose words are not set apart by spaces or, like Korean, carry their particles with them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`
const WORD = new RegExp(String.raw`[${UNSPACED}]+|[[\p{L}\p{N}\p{M}]--[${UNSPACED}\uFE00-\uFE0F]]+`, 'gv')
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u')
const HAN = /\p{sc=Han}/u
const BEYOND_ASCII_LETTERS =
  /[\u00aa-\u1fff\u2070-\ud7ff\uf900-\ufdff\ufe70-\uffff\ud800-\ud83b\ud840-\ud8bf]/

const CYRILLIC_ENDING = /(?<=[а-я]{3})(?:[ая]ми|[ое]го|[ое]му|[аяоеыи][мх]|[ое]в|[аеиоуыьэюя]{1,2})$/

const LONGEST_TERM = 32

/** Stemming is slow and words repeat, so each word is kept with its stem in the slot that its hash picks. */
const SLOTS = 2 ** 16
const known = Array.from<Stemmed | undefined>({ length: SLOTS })

interface Stemmed {
  word: string
  stem: string
  /** The number of the last text that listed it. */
  listedIn: number
}
let textsListed = 0

/** The words of a text, without case or accents. A run of an unspaced script counts as one word. */
export function wordsOf(text: string): string[] {
  if (!BEYOND_ASCII_LETTERS.test(text)) return text.toLowerCase().match(/[a-z0-9]+/g) ?? []
  const plain = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]/g, '')
  return plain.normalize('NFC').match(WORD) ?? []
}

export function isUnspaced(word: string): boolean {
  return word.charCodeAt(0) >= 0xe00 && STARTS_UNSPACED.test(word)
}

export function stemOf(word: string): string {
  return stemmedAt(word, 0, word.length).stem
}

/** The word at a place in a text. One that is known is not even cut out. */
function stemmedAt(text: string, from: number, to: number): Stemmed {
  let slot = 0
  for (let at = from; at < to; at++) slot = (slot * 31 + text.charCodeAt(at)) & (SLOTS - 1)
  const found = known[slot]
  if (found?.word.length === to - from && text.startsWith(found.word, from)) return found
  // Copied, because a slice would keep the whole text alive.
  const word = text
    .slice(from, Math.min(to, from + LONGEST_TERM))
    .split('')
    .join('')
  const stem = to - from > LONGEST_TERM ? word.toWellFormed() : stemmer(word).replace(CYRILLIC_ENDING, '')
  return (known[slot] = { word, stem, listedIn: 0 })
}

/** Overlapping pairs of characters find any word inside an unspaced run, with no dictionary. */
export function pairsOf(run: string): string[] {
  const characters = Array.from(run)
  return characters.length === 1 ? characters : characters.slice(1).map((next, at) => characters[at] + next)
}

/** A Chinese character is often a word by itself. */
export function ideographsOf(run: string): string[] {
  return Array.from(run).filter((character) => HAN.test(character))
}

/** What a text is found by. Changing this, or what it calls, makes stored indexes stale. */
export function termsOf(text: string): Set<string> {
  return new Set(listTerms(text))
}

/** The same as a list, in which a term may come twice. An import spends much of its time here. */
export function listTerms(text: string): string[] {
  const terms: string[] = []
  const number = ++textsListed
  const list = (stemmed: Stemmed): void => {
    if (stemmed.listedIn !== number) terms.push(stemmed.stem)
    stemmed.listedIn = number
  }
  if (BEYOND_ASCII_LETTERS.test(text)) {
    for (const word of wordsOf(text)) {
      if (!isUnspaced(word)) list(stemmedAt(word, 0, word.length))
      else for (const term of [...pairsOf(word), ...ideographsOf(word)]) terms.push(term)
    }
    return terms
  }
  const lower = text.toLowerCase()
  for (let from = 0, at = 0; at <= lower.length; at++) {
    const code = at < lower.length ? lower.charCodeAt(at) : 0
    if ((code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39)) continue
    if (at > from) list(stemmedAt(lower, from, at))
    from = at + 1
  }
  return terms
}

/** The terms of some words in their order, with repeats: stems, and pairs for an unspaced script. */
export function termsInOrder(words: readonly string[]): string[] {
  const terms: string[] = []
  for (const word of words) {
    if (!isUnspaced(word)) terms.push(stemOf(word))
    else for (const pair of pairsOf(word)) terms.push(pair)
  }
  return terms
}
