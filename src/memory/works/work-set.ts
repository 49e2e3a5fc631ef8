import type { Version, Work, WorkSign } from '../../history/passage.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { describeWork, standingOf } from './describe-work.ts'
import { type Draft, newestWhole, versionOf } from './draft.ts'
import { draftAt, type Reader, requestFor } from './drafts.ts'
import { type Profile, profileOf, relate } from './likeness.ts'
import { isOrder } from './noun-phrases.ts'

interface Entry {
  work: Work
  /** Its newest whole version, which later drafts are compared with. */
  newest: Profile
}

/** A draft is compared with this many works, so that gathering takes time in proportion to what is read. */
const MOST_COMPARED = 150
const MOST_VERSIONS = 24
/** In words of substance. A request for a change is short, since the work supplies its subject. */
const LONGEST_CHANGE = 16

/** Sorts drafts, given in conversation order, into works. */
export class WorkSet {
  readonly #history: Reader
  /** By newest version, oldest first. */
  readonly #entries: Entry[]
  readonly #owners = new Map<Draft, Entry>()

  constructor(history: Reader, known: readonly Work[] = []) {
    this.#history = history
    this.#entries = known.flatMap((work) => {
      const draft = draftAt(history, newestWhole(work))
      return draft ? { work, newest: profileOf(draft) } : []
    })
  }

  get works(): Work[] {
    return this.#entries.map((entry) => entry.work)
  }

  /** The work that an added draft is a version of. */
  workOf(draft: Draft): Work {
    return this.#owners.get(draft)!.work
  }

  add(draft: Draft): void {
    const profile = profileOf(draft)
    const revised = this.#revisedBy(draft)
    const follows = ({ work }: Entry): boolean => work.versions.at(-1)!.seq >= revised.from
    let best: { entry: Entry; partial: boolean; likeness: number } | undefined
    for (const [at, entry] of this.#entries.entries()) {
      if (at < this.#entries.length - MOST_COMPARED && standingOf(entry.work) < 2 && !entry.work.changed)
        continue
      const relation = relate(entry.newest, profile, follows(entry))
      if (relation && relation.likeness >= (best?.likeness ?? 0)) best = { entry, ...relation }
    }
    const alone = describeWork(this.#history, draft)
    const entry = best?.entry ?? { work: alone, newest: profile }
    if (best) {
      entry.work = withVersion(
        entry.work,
        alone,
        { ...draft, partial: best.partial },
        revised.isOrder && follows(entry),
      )
      if (!best.partial) entry.newest = profile
      this.#entries.splice(this.#entries.indexOf(entry), 1)
    }
    this.#entries.push(entry)
    this.#owners.set(draft, entry)
  }

  /** If a reply answers a short request, the position from which the turn before that request starts. */
  #revisedBy(draft: Draft): { from: number; isOrder: boolean } {
    const request = draft.isReply ? requestFor(this.#history, draft) : undefined
    if (!request || substanceOf(request.text.slice(0, 1000)) > LONGEST_CHANGE)
      return { from: Infinity, isOrder: false }
    const from = Math.max(0, request.seq - 4)
    const before = this.#history.read(from, request.seq).findLast((item) => item.role === 'user')
    return { from: before?.seq ?? from, isOrder: isOrder(request.text) || substanceOf(request.text) <= 4 }
  }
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
