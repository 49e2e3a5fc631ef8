import { hash } from 'node:crypto'
import type { Archive } from '../../src/formats/archive.ts'
import { isMessage } from '../../src/history/item.ts'
import type { Checkpoint, Cut } from '../../src/history/records.ts'
import { checkpointsOf } from './archive-outline.ts'
import type { Staging } from './staging.ts'
import { itemsIn } from './stored-items.ts'

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/

/** What is here already of one archived conversation. */
export interface Held {
  /** The branch that owns each item. */
  owners: Map<string, number>
  erased: Set<string>
}

/** How an archive relates to what is stored. */
export interface Match {
  /** The id here of each archived conversation. */
  ids: Map<string, string>
  /** By archived id, for those that are here. */
  held: Map<string, Held>
  /** The ids of their checkpoints and cuts, by `keyOf`. */
  folds: Map<string, string>
  /** The branch that owns each item which a new conversation shares with one that this import has restored. */
  shared: Map<string, number>
}

/** Checkpoints and cuts get new ids in each folder, so they are recognised by what they hold. */
export function keyOf(fold: Checkpoint | Cut): string {
  if ('summary' in fold) return `${fold.createdAt} ${fold.summary}`
  return `${fold.metrics.at} ${fold.metrics.trigger} ${fold.metrics.tokensAfter} ${fold.foldedEnd}`
}

export const foldsOf = ({ branches }: Archive): (Checkpoint | Cut)[] =>
  branches.flatMap((branch) => [...branch.checkpoints, ...branch.cuts])

export const copyKeyOf = (archive: Archive): string => `archive:${archive.conversations[0]!.id}`

/** The original, or a copy of it, unless the user has deleted a message from it that the archive holds. */
export function matchArchive(archive: Archive, staging: Staging): Match {
  const { conversations } = staging.store
  const originalId = archive.conversations[0]!.id
  const original = conversations.find(originalId)
  const copies = conversations.findBySource(copyKeyOf(archive))
  for (const { id } of original ? [original, ...copies] : copies) {
    const match = matchWith(id, archive, staging)
    const hasLostSome = archive.branches.some(({ conversationId, items }) =>
      items.some((item) => isMessage(item) && match.held.get(conversationId)?.erased.has(item.id)),
    )
    if (!hasLostSome) return match
  }
  return matchWith(original || !UUID.test(originalId) ? crypto.randomUUID() : originalId, archive, staging)
}

function matchWith(rootId: string, archive: Archive, staging: Staging): Match {
  const { conversations } = staging.store
  const isOriginal = rootId === archive.conversations[0]!.id
  const match: Match = { ids: new Map(), held: new Map(), folds: new Map(), shared: new Map() }
  for (const { id, side } of archive.conversations) {
    const derivedId = uuidFrom(`${rootId} ${id}`)
    const isFree = conversations.find(rootId) ? !conversations.find(derivedId) : !conversations.find(id)
    const ownId = !side ? rootId : isOriginal && isFree && UUID.test(id) ? id : derivedId
    match.ids.set(id, ownId)
    if (conversations.find(ownId)) match.held.set(id, survey(ownId, !side, match.folds, staging))
  }
  if (match.held.size === 0) findShared(archive, match, staging)
  return match
}

/** A promoted conversation shares its start with its origin again, so that a deletion there reaches both (H5). */
function findShared(archive: Archive, match: Match, staging: Staging): void {
  const { store, restoredBranches, restoredFolds } = staging
  for (const { borrowed, items, fork } of archive.branches) {
    const homeId = borrowed ? restoredBranches.get(items[0]?.id ?? '') : undefined
    if (homeId === undefined) continue
    const home = store.branches.history(homeId)
    for (const { id, seq } of itemsIn(home, { from: fork, to: Math.min(home.length, fork + items.length) }))
      match.shared.set(id, home.ownerOf(seq))
  }
  if (match.shared.size === 0) return
  for (const fold of foldsOf(archive)) {
    const id = restoredFolds.get(fold.id)
    if (id && ('summary' in fold ? store.folds.checkpoint(id) : store.folds.cutById(id, 0)))
      match.folds.set(keyOf(fold), id)
  }
}

function survey(
  conversationId: string,
  withInherited: boolean,
  folds: Match['folds'],
  staging: Staging,
): Held {
  const { store } = staging
  const held: Held = { owners: new Map(), erased: new Set() }
  const seen = new Set<string>()
  const branchIds = new Set(staging.branchesOf(conversationId).map((branch) => branch.id))
  for (const id of branchIds) {
    const { parentId, fork } = store.branches.get(id)!
    if (withInherited && parentId !== null) branchIds.add(parentId)
    const history = store.branches.history(id)
    for (const item of itemsIn(history, { from: fork, to: history.length })) {
      held.owners.set(item.id, id)
      if (item.role === 'erased') held.erased.add(item.id)
    }
    const cuts = store.folds.cutsOn(id)
    for (const fold of [...cuts, ...checkpointsOf(store, { cuts }, seen)]) folds.set(keyOf(fold), fold.id)
  }
  return held
}

/** The side conversations of a copy get the same ids each time, so that a later archive finds them. */
function uuidFrom(text: string): string {
  return hash('sha256', text, 'hex').replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')
}
