import type { Version, Work, WorkSign } from '../../history/passage.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { termsOf } from '../../text/terms.ts'
import { describeWork } from './describe-work.ts'
import { type Draft, newestWhole, versionOf } from './draft.ts'
import { draftAt, type Reader, requestFor } from './drafts.ts'
import { type Profile, profileOf, relate, type Relation } from './likeness.ts'
import { isOrder } from './noun-phrases.ts'

interface Entry {
  work: Work
  /** Its newest whole version, which later drafts are compared with. */
  newest: Profile
}

/** A draft is compared with a few works only, so that gathering takes time in proportion to what is read. */
const COMPARED = { latest: 6, alike: 8, perKey: 12 }
/** What a shared name counts for, in shared phrases, and how many of those make a work worth comparing. */
const NAME_HITS = 20
const LEAST_HITS = 3
const MOST_VERSIONS = 24
/** In words of substance. A request for a change is short, since the work supplies its subject. */
const LONGEST_CHANGE = 16

/** Sorts drafts, given oldest first, into works. */
export class WorkSet {
  readonly #history: Reader
  /** By newest version, oldest first. */
  readonly #entries = new Set<Entry>()
  #latest: Entry[] = []
  /** The newest works with each phrase, heading and name. */
  readonly #byKey = new Map<string, Entry[]>()
  readonly #owners = new Map<Draft, Entry>()

  constructor(history: Reader, known: readonly Work[] = []) {
    this.#history = history
    for (const work of known) {
      const draft = draftAt(history, newestWhole(work))
      if (draft) this.#keep({ work, newest: profileOf(draft) }, true)
    }
  }

  get works(): Work[] {
    return Array.from(this.#entries, (entry) => entry.work)
  }

  /** The work that an added draft is a version of. */
  workOf(draft: Draft): Work {
    return this.#owners.get(draft)!.work
  }

  add(draft: Draft): void {
    const profile = profileOf(draft)
    const revised = this.#revisedBy(draft)
    const follows = ({ work }: Entry): boolean => {
      const { seq } = work.versions.at(-1)!
      return revised.from <= seq && seq <= draft.seq
    }
    let best: (Relation & { entry: Entry }) | undefined
    for (const entry of new Set([...this.#alike(profile), ...this.#latest.filter(follows)])) {
      const relation = relate(entry.newest, profile, follows(entry) ? revised.terms : undefined)
      if (relation && relation.likeness >= (best?.likeness ?? 0)) best = { entry, ...relation }
    }
    const alone = describeWork(this.#history, draft)
    const entry = best?.entry ?? { work: alone, newest: profile }
    if (best) {
      const version = { ...draft, partial: best.partial }
      entry.work = withVersion(entry.work, alone, version, revised.isOrder && follows(entry))
      if (!best.partial) entry.newest = profile
    }
    this.#keep(entry, entry.newest === profile)
    this.#owners.set(draft, entry)
  }

  #keep(entry: Entry, isNewText: boolean): void {
    this.#entries.delete(entry)
    this.#entries.add(entry)
    this.#latest = [...this.#latest.filter((other) => other !== entry), entry].slice(-COMPARED.latest)
    for (const [key] of isNewText ? keysOf(entry.newest) : []) {
      const entries = this.#byKey.get(key)
      if (!entries) this.#byKey.set(key, [entry])
      else if (!entries.includes(entry) && entries.push(entry) > COMPARED.perKey) entries.shift()
    }
  }

  /** The works that share the most with a draft, the likeliest last. */
  #alike(profile: Profile): Entry[] {
    const hits = new Map<Entry, number>()
    for (const [key, worth] of keysOf(profile)) {
      for (const entry of this.#byKey.get(key) ?? []) hits.set(entry, (hits.get(entry) ?? 0) + worth)
    }
    const alike = [...hits].filter(([, count]) => count >= LEAST_HITS).toSorted((a, b) => a[1] - b[1])
    return alike.slice(-COMPARED.alike).map(([entry]) => entry)
  }

  /** If a reply answers a short request, the position from which the turn before that request starts. */
  #revisedBy(draft: Draft): { from: number; isOrder: boolean; terms?: Set<string> } {
    const request = draft.isReply ? requestFor(this.#history, draft) : undefined
    if (!request || substanceOf(request.text.slice(0, 1000)) > LONGEST_CHANGE)
      return { from: Infinity, isOrder: false }
    const from = Math.max(0, request.seq - 4)
    const before = this.#history.read(from, request.seq).findLast((item) => item.role === 'user')
    return {
      from: before?.seq ?? from,
      terms: termsOf(request.text.slice(0, 1000)),
      isOrder: isOrder(request.text) || substanceOf(request.text) <= 4,
    }
  }
}

function* keysOf({ draft, name, outline, phrases }: Profile): Generator<[key: string, worth: number]> {
  if (draft.kind === 'file') yield [`/${draft.name!.split(/[\\/]/).at(-1)}`, 100 * NAME_HITS]
  else for (const term of name) yield [term, NAME_HITS]
  for (const label of outline) yield [`#${label}`, LEAST_HITS]
  for (const phrase of phrases) yield [phrase, 1]
}

function withVersion(work: Work, alone: Work, draft: Draft, isOnRequest: boolean): Work {
  const versions = withinLimit([...work.versions, versionOf(draft)])
  const changed = work.changed || draft.changed ? { changed: true } : {}
  if (draft.kind === 'file' || (draft.partial && !isOnRequest)) return { ...work, ...changed, versions }
  // A request for a change orders nothing new, and a changed part does not name the whole.
  const shown = alone.signs.filter((sign) => (draft.partial ? sign === 'accepted' : sign !== 'ordered'))
  const isFirstTitle = shown.includes('named') && !work.signs.includes('named')
  return {
    ...work,
    versions,
    title: shown.includes('named') ? alone.title : work.title,
    nouns: isFirstTitle ? [...new Set([...work.nouns, ...alone.nouns])] : work.nouns,
    signs: [
      ...new Set<WorkSign>([
        ...work.signs,
        ...shown,
        'repeated',
        ...(isOnRequest ? ['revised' as const] : []),
      ]),
    ],
  }
}

/** The first version stays, and so does the newest whole one. */
function withinLimit(versions: Version[]): Version[] {
  if (versions.length <= MOST_VERSIONS) return versions
  return versions.toSpliced(versions.findLastIndex(({ partial }) => !partial) === 1 ? 2 : 1, 1)
}
