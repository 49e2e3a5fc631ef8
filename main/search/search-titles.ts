import { wordsOf } from '../../src/text/terms.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import { searchWords } from './expression.ts'

const MOST_TITLES = 50

/** Conversations, archived ones included, whose title has every word or part of a word. Most recently used first. */
export function searchTitles({ db, conversations }: Store, query: string): StoredConversation[] {
  const wanted = searchWords(query)
  if (wanted.length === 0) return []
  const sql = `SELECT json_group_array(json_array(id, data ->> 'title') ORDER BY updated_at DESC) FROM conversations
    WHERE batch NOT IN staged_batches AND data ->> 'hidden' IS NOT 1`
  return db
    .records<[id: string, title: string][]>(sql)[0]!
    .values()
    .filter(([, title]) => {
      const plain = wordsOf(title).join(' ')
      return wanted.every((word) => plain.includes(word))
    })
    .take(MOST_TITLES)
    .map(([id]) => conversations.get(id))
    .toArray()
}
