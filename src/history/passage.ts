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
