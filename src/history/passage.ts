/** Part of a folded item that comes back for one turn: offsets into the item's body. */
export interface Passage {
  itemId: string
  seq: number
  from: number
  to: number
}

/** The recall chosen for a turn, best first. It is chosen once, so every round and restart sends the same. */
export interface TurnRecall {
  userItemId: string
  passages: Passage[]
}

export type WorkKind = 'document' | 'code' | 'plan' | 'table' | 'file'

/** One version of a work. */
export interface Version extends Passage {
  createdAt?: string
  /** It changes a part of the version before it, and does not stand alone. */
  partial?: boolean
}

/** Something substantial that a conversation makes or revises. It is derived from the items, with no model (W4). */
export interface Work {
  /** Stays the same as versions are added. */
  id: string
  kind: WorkKind
  /** Its heading, main definition or path. Failing those, the start of the request for it. */
  title: string
  /** Oldest first, and never empty. */
  versions: Version[]
  /** A tool wrote or edited this file. */
  changed?: boolean
}
