/** Part of a folded item that comes back for one turn: offsets into the item's body. */
export interface Passage {
  itemId: string
  seq: number
  from: number
  to: number
  /**
   * What the model is told of it: that it is a work's newest version, an older one, a change to the newest, the start
   * of a version that does not fit, or a correction of another passage.
   */
  note?: 'newest' | 'superseded' | 'change' | 'unfinished' | 'correction'
  /** Set if it is from another conversation of the project, or from one of its files (J2). */
  conversationId?: string
  title?: string
  isFile?: boolean
  /** Its message's date, on a passage from elsewhere and on a work's version. */
  createdAt?: string
}

/** The recall chosen for a turn, best first. It is chosen once, so every round and restart sends the same. */
export interface TurnRecall {
  userItemId: string
  passages: Passage[]
}

export type WorkKind = 'document' | 'code' | 'plan' | 'table' | 'file'

/**
 * What shows that a conversation set out to make a work: it has a name, and for prose a title; it is a table or a plan;
 * the user attached, ordered or accepted it; a later reply repeated it, or revised it on request.
 */
export type WorkSign =
  | 'named'
  | 'titled'
  | 'formed'
  | 'attached'
  | 'ordered'
  | 'accepted'
  | 'repeated'
  | 'revised'

/** One version of a work. */
export interface Version extends Pick<Passage, 'itemId' | 'seq' | 'from' | 'to' | 'createdAt'> {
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
  /** The terms of the nouns that the conversation has for it, such as "toast" after "write a toast". */
  nouns: string[]
  signs: WorkSign[]
  /** A tool wrote or edited this file. */
  changed?: boolean
}
