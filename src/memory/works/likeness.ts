import { subjectTerms, type Vocabulary, vocabularyOf } from '../../history/search/vocabulary.ts'
import type { Draft } from './draft.ts'
import { picksVersion, VERSION_WORDS } from './work-words.ts'

/** A draft, with what it is compared by. */
export interface Profile extends Vocabulary {
  draft: Draft
  name: ReadonlySet<string>
  /** Its headings and the labels of its steps, which outlast a rewrite. */
  outline: ReadonlySet<string>
}

/** How a later draft stands to an earlier one of the same work, and how sure that is. */
export interface Relation {
  partial: boolean
  likeness: number
}

const MOST_COMPARED = 24_000
/** The least shares of terms and of phrases that two texts have in common. */
const SAME_WORDING = { terms: 0.6, phrases: 0.4 }
const PART_OF = { terms: 0.6, phrases: 0.3 }
const REWRITTEN = { terms: 0.45, phrases: 0.15 }
const SAME_SUBJECT = 0.3
const SAME_OUTLINE = 0.7
/** A text this much shorter than the one before may be only a part of it. */
const SHORTER = 0.6
const LABEL =
  /^(?:#{1,6} +(?:\d+[.)] )?(.{1,80})|\d{1,2}[.)] \**([^:.\n*]{1,40})[:.*]|\*\*(.{1,60})\*\*:?\r?$)/gm

export function profileOf(draft: Draft): Profile {
  // Files are told apart by their paths, so little of one is needed.
  const text = draft.text.slice(0, draft.kind === 'file' ? MOST_COMPARED / 8 : MOST_COMPARED)
  const labels =
    draft.kind === 'code' ? [] : Array.from(text.matchAll(LABEL), ([, a, b, c]) => (a ?? b ?? c)!)
  return {
    draft,
    name: nameTermsOf(draft.name ?? ''),
    ...vocabularyOf(text),
    outline: new Set(labels.map((label) => label.trim().toLowerCase())),
  }
}

/** A name's terms, less what marks one version: "(revised)", "v2", "draft 3". */
export function nameTermsOf(name: string): Set<string> {
  const terms = subjectTerms(name.replace(/[(（][^()（）]*[)）]/g, ' '))
  const marksVersion = (term = ''): boolean =>
    VERSION_WORDS.has(term) || /^(?:v\d+|final|revis|updat)$/.test(term)
  const isCount = (term: string, at: number): boolean =>
    /^\d+$/.test(term) ? marksVersion(terms[at - 1]) : picksVersion(term) && marksVersion(terms[at + 1])
  return new Set(terms.filter((term, at) => !marksVersion(term) && !isCount(term, at)))
}

/** `request` has the terms of a short request straight after the earlier draft, if the later answers one: then a freer rewrite counts. */
export function relate(
  earlier: Profile,
  later: Profile,
  request?: ReadonlySet<string>,
): Relation | undefined {
  const [before, after] = [earlier.draft, later.draft]
  if (before.kind === 'file' && after.kind === 'file') {
    return isSamePath(before.name!, after.name!)
      ? { partial: after.partial ?? false, likeness: 3 }
      : undefined
  }
  const hasFile = before.kind === 'file' || after.kind === 'file'
  if (before.seq === after.seq || (!hasFile && (before.kind === 'code') !== (after.kind === 'code')))
    return undefined

  const names = hasFile ? 'unknown' : compareNames(earlier.name, later.name)
  // "Now one for Acme" asks for another work, which the new title shows.
  const isOther =
    names === 'different' && [...later.name].some((term) => request?.has(term) && !earlier.terms.has(term))
  const follows = request !== undefined && !isOther
  const isShorter = after.text.length < SHORTER * before.text.length
  const terms = overlap(earlier.terms, later.terms)
  if (!follows && names !== 'same' && Math.max(terms.ofLater, terms.ofBoth) < SAME_SUBJECT) return undefined
  const phrases = overlap(earlier.phrases, later.phrases)
  const shares = (least: typeof REWRITTEN, side: keyof typeof terms): boolean =>
    terms[side] >= least.terms && phrases[side] >= least.phrases
  const relation = (partial: boolean): Relation => ({
    partial,
    likeness: terms.ofBoth + phrases.ofBoth + Number(names === 'same'),
  })

  if (names === 'same') {
    // Many programs have a `main`, and many answers a "Summary".
    const isOwnName = follows || (before.kind !== 'code' && later.name.size > 1)
    if (!isOwnName && terms.ofBoth < REWRITTEN.terms && !shares(PART_OF, 'ofEarlier')) return undefined
    // A document is shortened on request, but a class that lost half its lines was quoted in part.
    return relation(isShorter && (after.partial === true || after.kind === 'code'))
  }
  // Letters to two firms differ in little but their titles.
  const mayBeSame = names === 'unknown' || follows
  if (mayBeSame && earlier.outline.size > 3 && overlap(earlier.outline, later.outline).ofBoth >= SAME_OUTLINE)
    return relation(false)
  if (isShorter) {
    const isPart =
      shares(PART_OF, 'ofLater') || isSection(earlier, later) || (follows && terms.ofLater >= REWRITTEN.terms)
    const isCondensed = follows && after.kind !== 'code' && !before.name && spansAll(earlier, later)
    return isPart ? relation(!isCondensed) : undefined
  }
  const isAlike = shares(SAME_WORDING, 'ofBoth') || shares(SAME_WORDING, 'ofEarlier')
  const isRewrite = follows && shares(REWRITTEN, 'ofBoth')
  return mayBeSame && (isAlike || isRewrite) ? relation(false) : undefined
}

function isSamePath(a: string, b: string): boolean {
  const [shorter = '', longer = ''] = [a, b]
    .map((path) => `/${path.replaceAll('\\', '/').replace(/^\.?\//, '')}`)
    .toSorted((x, y) => x.length - y.length)
  return longer.endsWith(shorter)
}

function compareNames(a: ReadonlySet<string>, b: ReadonlySet<string>): 'same' | 'different' | 'unknown' {
  if (a.size === 0 || b.size === 0) return 'unknown'
  const { ofBoth, ofEarlier, ofLater } = overlap(a, b)
  const isWithin = Math.max(ofEarlier, ofLater) === 1 && Math.min(a.size, b.size) > 1
  return ofBoth === 1 || isWithin ? 'same' : 'different'
}

/** The later one is headed as a section of the earlier is, or redefines one of its functions. */
function isSection({ draft, outline }: Profile, later: Profile): boolean {
  const { kind, name = '' } = later.draft
  if (kind === 'code') return name.length > 3 && draft.text.includes(` ${name}(`)
  return later.outline.size > 0 && overlap(outline, later.outline).ofLater === 1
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
