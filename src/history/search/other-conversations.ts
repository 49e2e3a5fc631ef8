import type { Item } from '../item.ts'
import type { Range } from '../ranges.ts'
import type { PassageIndex } from './passage-index.ts'

/** Where an item of another conversation stands. A project's files are held by a conversation that is never shown. */
export interface ItemSource {
  conversationId: string
  /** The version of that conversation. */
  branchId: number
  title: string
  seq: number
  isFile: boolean
}

/**
 * The conversations that this one may draw on (J1), laid end to end in no set order. An item's `seq` is its position in
 * that line. It stays the same object until something in it changes.
 */
export interface OtherConversations {
  readonly length: number
  readonly index: PassageIndex
  read(from: number, to: number): Item[]
  /** Where `count` items are from the ends of the conversations that were used last. */
  newest(count: number): Range[]
  sourceOf(position: number): ItemSource
  /** By the id of a conversation or its branch. Nothing once the item may no longer be drawn on (J3). */
  positionOf(id: string | number, seq: number): number | undefined
}
