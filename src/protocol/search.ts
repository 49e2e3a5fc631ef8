import * as z from 'zod/mini'
import type { Item } from '../history/item.ts'
import { line, position, thread } from './fields.ts'
import type { Conversation } from './views.ts'

/** Hits in one answer to `search`. */
export const SEARCH_PAGE = 50

export const searchCommands = {
  /** Messages that have every word. `offset` skips that many hits. */
  search: z.strictObject({ query: line, offset: z.optional(position) }),
  searchTitles: z.strictObject({ query: line }),
  /** As a browser's find: the literal text, in any letter case, in the branch on show. */
  find: z.strictObject({ ...thread, query: line }),
}

/** A message that matches a search, folded or not. */
export interface SearchHit {
  conversationId: string
  title: string
  /** Pass to `showBranch` first if it is not the branch on show. */
  branchId: number
  seq: number
  role: Item['role']
  createdAt?: string
  snippet: string
  /** The words that matched, as they stand in the message. */
  marks: string[]
  /** Set on the last hit of a page that another follows. */
  more?: boolean
}

/** The messages of one conversation that hold a text, in order. With `more`, older ones do too. */
export interface FindResult {
  matches: { seq: number; count: number }[]
  more?: boolean
}

export interface SearchResults {
  search: SearchHit[]
  searchTitles: Conversation[]
  find: FindResult
}
