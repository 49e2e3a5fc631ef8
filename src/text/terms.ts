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
const STEMS_CACHED = 50_000
const stems = new Map<string, string>()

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
  if (word.length > LONGEST_TERM) return word.slice(0, LONGEST_TERM).toWellFormed()
  let stem = stems.get(word)
  if (stem === undefined) {
    if (stems.size >= STEMS_CACHED) stems.clear()
    // Copied, because a slice would keep the whole text that it came from alive.
    const own = word.split('').join('')
    stem = stemmer(own).replace(CYRILLIC_ENDING, '')
    stems.set(own, stem)
  }
  return stem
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
  const terms = new Set<string>()
  for (const word of wordsOf(text)) {
    if (!isUnspaced(word)) terms.add(stemOf(word))
    else for (const term of [...pairsOf(word), ...ideographsOf(word)]) terms.add(term)
  }
  return terms
}

/** The terms of some words in their order, with repeats: stems, and pairs for an unspaced script. */
export function termsInOrder(words: readonly string[]): string[] {
  return words.flatMap((word) => (isUnspaced(word) ? pairsOf(word) : stemOf(word)))
}
