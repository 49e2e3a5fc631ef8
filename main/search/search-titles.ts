import { wordsOf } from '../../src/text/terms.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import { searchWords } from './expression.ts'

const MOST_TITLES = 50

/** Conversations, archived ones included, whose title has every word or part of a word. The closest come first, then the newest. */
export function searchTitles({ db, conversations }: Store, query: string): StoredConversation[] {
  const wanted = searchWords(query)
  if (wanted.length === 0) return []
  const sql = `SELECT json_group_array(json_array(id, data ->> 'title') ORDER BY updated_at DESC) FROM conversations
    WHERE batch NOT IN staged_batches AND data ->> 'hidden' IS NOT 1`
  const phrase = wanted.join(' ')
  const closeness = (title: string): number => Number(title === phrase) + Number(title.includes(phrase))
  return db
    .records<[id: string, title: string][]>(sql)[0]!
    .map(([id, title]) => ({ id, title: wordsOf(title).join(' ') }))
    .filter(({ title }) => wanted.every((word) => title.includes(word)))
    .toSorted((a, b) => closeness(b.title) - closeness(a.title))
    .slice(0, MOST_TITLES)
    .map(({ id }) => conversations.get(id))
}
