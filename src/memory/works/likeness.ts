import { subjectTerms } from '../../history/search/vocabulary.ts'
import type { Draft } from './draft.ts'
import { VERSION_WORDS } from './work-words.ts'

/** A draft, with what it is compared by. */
export interface Profile {
  draft: Draft
  nameTerms: ReadonlySet<string>
  terms: ReadonlySet<string>
  /** Pairs of neighbouring terms, in order. Two texts on one subject share terms, and two versions share these. */
  phrases: ReadonlySet<string>
}

const MOST_COMPARED = 24_000
/** Shares of terms and of phrases that two texts have in common. */
const SAME_WORDING = { terms: 0.6, phrases: 0.4 }
const REWRITTEN = { terms: 0.45, phrases: 0.15 }
const SAME_NAME_TERMS = 0.2
/** A text this much shorter than the one before may be only a part of it. */
const SHORTER = 0.6
const PART_OF = { terms: 0.6, phrases: 0.3 }

export function profileOf(draft: Draft): Profile {
  // Files are told apart by their names, whatever their size.
  const terms = subjectTerms(draft.text.slice(0, draft.kind === 'file' ? MOST_COMPARED / 8 : MOST_COMPARED))
  const phrases = new Set(terms.slice(1).map((term, at) => `${terms[at]} ${term}`))
  return { draft, nameTerms: nameTermsOf(draft.name ?? ''), terms: new Set(terms), phrases }
}

/** A name's terms, less what marks one version: "(revised)", "v2", "draft 3". */
export function nameTermsOf(name: string): Set<string> {
  const terms = subjectTerms(name.replace(/[(（][^()（）]*[)）]/g, ' '))
  const marksVersion = (term = ''): boolean =>
    VERSION_WORDS.has(term) || /^(?:v\d+|final|revis|updat)$/.test(term)
  return new Set(
    terms.filter((term, at) => !marksVersion(term) && !(/^\d+$/.test(term) && marksVersion(terms[at - 1]))),
  )
}

/**
 * How a later draft stands to an earlier one, and how sure that is. `follows` says that the later one answers a
 * request to change the earlier, which lets a freer rewrite count.
 */
export function relate(
  earlier: Profile,
  later: Profile,
  follows: boolean,
): { partial: boolean; likeness: number } | undefined {
  const [before, after] = [earlier.draft, later.draft]
  if (before.kind === 'file' && after.kind === 'file') {
    return isSamePath(before.name!, after.name!)
      ? { partial: after.partial ?? false, likeness: 2 }
      : undefined
  }
  const isFile = before.kind === 'file' || after.kind === 'file'
  if (before.seq === after.seq || (!isFile && (before.kind === 'code') !== (after.kind === 'code')))
    return undefined

  const terms = overlap(earlier.terms, later.terms)
  const names = isFile ? 'unknown' : compareNames(earlier, later)
  if (terms.ofLater < SAME_NAME_TERMS && terms.ofBoth < SAME_NAME_TERMS && names !== 'same') return undefined
  const phrases = overlap(earlier.phrases, later.phrases)
  const likeness = terms.ofBoth + phrases.ofBoth + Number(names === 'same')
  const isShorter = after.text.length < SHORTER * before.text.length
  const shares = (least: typeof REWRITTEN, side: 'ofBoth' | 'ofLater' | 'ofEarlier'): boolean =>
    terms[side] >= least.terms && phrases[side] >= least.phrases

  if (names === 'same') {
    // Many programs have a `main`, and many answers a "Summary".
    const isOwnName = follows || (before.kind !== 'code' && later.nameTerms.size > 1)
    if (!isOwnName && terms.ofBoth < SAME_NAME_TERMS * 2 && !shares(PART_OF, 'ofEarlier')) return undefined
    // A document is shortened on request, but a class that lost half its lines was quoted in part.
    return { partial: isShorter && (after.partial === true || after.kind === 'code'), likeness }
  }
  if (
    isShorter &&
    (shares(PART_OF, 'ofLater') || (follows && terms.ofLater >= REWRITTEN.terms) || isSection(earlier, later))
  ) {
    const isCondensed = follows && after.kind !== 'code' && !before.name && spansAll(earlier, later)
    return { partial: !isCondensed, likeness }
  }
  // Letters to two firms differ in little but their titles.
  if (names === 'different' && !follows) return undefined
  const isAlike =
    shares(SAME_WORDING, 'ofBoth') ||
    shares(SAME_WORDING, 'ofEarlier') ||
    (follows && names !== 'different' && shares(REWRITTEN, 'ofBoth'))
  return isAlike ? { partial: false, likeness } : undefined
}

function isSamePath(a: string, b: string): boolean {
  const [shorter = '', longer = ''] = [a, b]
    .map((path) => `/${path.replaceAll('\\', '/').replace(/^\.?\//, '')}`)
    .toSorted((x, y) => x.length - y.length)
  return longer.endsWith(shorter)
}

function compareNames(a: Profile, b: Profile): 'same' | 'different' | 'unknown' {
  const least = Math.min(a.nameTerms.size, b.nameTerms.size)
  if (least === 0) return 'unknown'
  const shared = [...a.nameTerms].filter((term) => b.nameTerms.has(term)).length
  const most = Math.max(a.nameTerms.size, b.nameTerms.size)
  return shared === least && (shared > 1 || most === 1) ? 'same' : 'different'
}

/** The later one is headed by the name of a section or method of the earlier. */
function isSection({ draft }: Profile, later: Profile): boolean {
  const name = later.draft.name
  return name !== undefined && name.length > 5 && draft.text.includes(name)
}

/** A shortened text has something of every third of the original. A changed section has not. */
function spansAll(earlier: Profile, later: Profile): boolean {
  const terms = [...earlier.terms]
  const thirds = [0, 1, 2].map((third) =>
    terms.slice((third * terms.length) / 3, ((third + 1) * terms.length) / 3),
  )
  const kept = thirds.map((third) => third.filter((term) => later.terms.has(term)).length)
  return Math.min(...kept) * 4 >= Math.max(...kept)
}

function overlap(
  earlier: ReadonlySet<string>,
  later: ReadonlySet<string>,
): Record<'ofBoth' | 'ofLater' | 'ofEarlier', number> {
  let shared = 0
  for (const entry of later) if (earlier.has(entry)) shared++
  return {
    ofBoth: (2 * shared) / (earlier.size + later.size || 1),
    ofLater: shared / (later.size || 1),
    ofEarlier: shared / (earlier.size || 1),
  }
}
