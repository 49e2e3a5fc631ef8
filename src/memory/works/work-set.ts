import type { Work } from '../../history/passage.ts'
import { type Draft, isSameVersion, versionOf } from './draft.ts'
import { draftAt, type Reader, requestFor } from './drafts.ts'
import { type Profile, profileOf, relate, subjectTerms } from './likeness.ts'
import { KIND_WORDS, namesWork } from './work-words.ts'

interface Entry {
  work: Work
  /** Its newest whole version, which later drafts are compared with. */
  newest: Profile
  /** Any long answer might be revised later, but until then it is not worth listing. */
  standsOut: boolean
}

/** A draft is compared with this many works, so that gathering takes time in proportion to what is read. */
const MOST_COMPARED = 150
const MOST_VERSIONS = 24
/** In terms. A request for a change is short, since the work supplies its subject. */
const LONGEST_CHANGE = 16
const LONGEST_TITLE = 60

/** Sorts drafts, given in conversation order, into works. */
export class WorkSet {
  readonly #history: Reader
  /** By newest version, oldest first. */
  readonly #entries: Entry[]

  constructor(history: Reader, known: readonly Work[] = []) {
    this.#history = history
    this.#entries = known.flatMap((work) => {
      const draft = draftAt(history, work.versions.findLast(({ partial }) => !partial) ?? work.versions[0]!)
      return draft ? { work: { ...work }, newest: profileOf(draft), standsOut: true } : []
    })
  }

  add(draft: Draft): void {
    const profile = profileOf(draft)
    const request = requestFor(this.#history, draft)
    const asked = subjectTerms(request?.text.slice(0, 1000) ?? '')
    let best: { entry: Entry; partial: boolean; likeness: number } | undefined
    for (const entry of draft.kind === 'file' ? this.#entries : this.#entries.slice(-MOST_COMPARED)) {
      const { seq } = entry.work.versions.at(-1)!
      const follows =
        request !== undefined && asked.length <= LONGEST_CHANGE && this.#isJustBefore(seq, request.seq)
      const relation = relate(entry.newest, profile, follows && draft.isReply)
      if (relation && relation.likeness >= (best?.likeness ?? 0)) best = { entry, ...relation }
    }
    if (!best) return void this.#entries.push(entryFor(profile, request?.text ?? '', asked))

    const { entry, partial } = best
    const { work } = entry
    work.versions = [...work.versions, versionOf({ ...draft, partial })]
    if (work.versions.length > MOST_VERSIONS) work.versions.splice(work.versions.indexOf(droppable(work)), 1)
    if (draft.changed) work.changed = true
    if (!partial) {
      entry.newest = profile
      work.title = draft.name ?? work.title
    }
    entry.standsOut ||= !partial || draft.changed === true
    this.#entries.push(...this.#entries.splice(this.#entries.indexOf(entry), 1))
  }

  /** The work that has this draft among its versions. */
  workOf(draft: Draft): Work | undefined {
    return this.#entries.find(({ work }) => work.versions.some((version) => isSameVersion(version, draft)))
      ?.work
  }

  /** The works that stand out. Of too many, those that were made or revised here stay, and then the newest. */
  listed(most: number): Work[] {
    const works = this.#entries.filter((entry) => entry.standsOut).map((entry) => entry.work)
    const kept = new Set(works.toSorted((a, b) => standingOf(a) - standingOf(b)).slice(-most))
    return works.filter((work) => kept.has(work))
  }

  /** Whether no other message of the user's stands between an item and a request. */
  #isJustBefore(seq: number, requestSeq: number): boolean {
    if (requestSeq - seq > 4) return false
    return !this.#history.read(seq + 1, Math.max(seq + 1, requestSeq)).some((item) => item.role === 'user')
  }
}

function entryFor(newest: Profile, request: string, asked: readonly string[]): Entry {
  const { draft } = newest
  const called = [...newest.nameTerms, ...asked.slice(0, LONGEST_CHANGE)]
  const isPlan = draft.kind === 'document' && called.some((term) => KIND_WORDS.plan.has(term))
  const opening = (request.trim() || draft.text).slice(0, 200).replace(/\s+/g, ' ').trim()
  const work: Work = {
    id: `${draft.itemId}:${draft.from}`,
    kind: isPlan ? 'plan' : draft.kind,
    title:
      draft.name ??
      (opening.length > LONGEST_TITLE ? `${opening.slice(0, LONGEST_TITLE).toWellFormed()}…` : opening),
    versions: [versionOf({ ...draft, partial: draft.partial && draft.kind === 'file' })],
    ...(draft.changed && { changed: true }),
  }
  const isAskedFor = draft.kind !== 'code' && asked.length <= LONGEST_CHANGE && asked.some(namesWork)
  return { work, newest, standsOut: draft.name !== undefined || draft.kind === 'table' || isAskedFor }
}

/** The first version stays, and so does the newest whole one with what follows it, while others can go. */
function droppable({ versions }: Work): Work['versions'][number] {
  return versions.findLastIndex(({ partial }) => !partial) === 1 ? versions[2]! : versions[1]!
}

function standingOf({ kind, versions, changed }: Work): number {
  if (kind === 'file') return changed ? 2 : 0
  return Number(kind !== 'code') + Number(versions.length > 1) * 1.5
}
