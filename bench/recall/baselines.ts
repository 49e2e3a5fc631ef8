import { DatabaseSync } from 'node:sqlite'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Annotated, Asker } from './data-set.ts'

export const PROMPT_TOKENS = 4000
const MESSAGE_OVERHEAD = 4
/** What Pleat keeps of the newest messages. */
const TAIL_TOKENS = PROMPT_TOKENS / 4

interface Sized {
  role: string
  content: string
  tokens: number
}

/** Simple ways to fill the same prompt. */
export function baselinesFor({ messages }: Annotated, count: TokenCounter): Record<string, Asker> {
  const sized = messages.map(({ role, content }) => ({
    role,
    content,
    tokens: count(content) + MESSAGE_OVERHEAD,
  }))
  const tail = newest(sized, TAIL_TOKENS)
  const older = sized.slice(0, sized.length - tail.length)
  const shortest = older.filter(({ role }) => role === 'user').toSorted((a, b) => a.tokens - b.tokens)
  const search = bm25(older)
  const beside = (ranked: readonly Sized[], share: number): string =>
    textOf([...thatFit(ranked, PROMPT_TOKENS * share), ...tail])
  return {
    'Newest messages that fit': (question) => textOf(newest(sized, PROMPT_TOKENS - count(question))),
    'Control: shortest user messages in 60%': () => beside(shortest, 0.6),
    'FTS5 BM25 in 60%': (question) => beside(search(question), 0.6),
  }
}

const textOf = (messages: readonly Sized[]): string => messages.map(({ content }) => content).join('\n')

function newest(messages: readonly Sized[], budget: number): Sized[] {
  let room = budget
  return messages.slice(messages.findLastIndex(({ tokens }) => (room -= tokens) < 0) + 1)
}

function thatFit(ranked: readonly Sized[], budget: number): Sized[] {
  let room = budget
  return ranked.filter(({ tokens }) => tokens <= room && (room -= tokens) >= 0)
}

function bm25(messages: readonly Sized[]): (question: string) => Sized[] {
  const db = new DatabaseSync(':memory:')
  db.exec(`CREATE VIRTUAL TABLE messages USING fts5(content, tokenize='porter unicode61')`)
  const insert = db.prepare('INSERT INTO messages (rowid, content) VALUES (?, ?)')
  messages.forEach(({ content }, at) => insert.run(at, content))
  return (question) => {
    const anyWord = (question.match(/[\p{L}\p{N}]+/gu) ?? ['']).map((word) => `"${word}"`).join(' OR ')
    const rows = db.prepare('SELECT rowid FROM messages WHERE messages MATCH ? ORDER BY rank').all(anyWord)
    return rows.map(({ rowid }) => messages[Number(rowid)]!)
  }
}
