import { countMessage } from '../../src/history/count-message.ts'
import type { Item, MessageDraft } from '../../src/history/item.ts'
import { loadTokenCounter } from '../../src/text/counter.ts'

export const count = await loadTokenCounter()

export const user = (text: string, createdAt?: string): MessageDraft => ({ role: 'user', text, createdAt })
export const assistant = (text: string): MessageDraft => ({ role: 'assistant', text })
export const tool = (text: string): MessageDraft => ({ role: 'tool', text, callId: 'c', toolName: 'fetch' })
export const withFile = (text: string, content: string): MessageDraft => ({
  role: 'user',
  text,
  attachments: [
    { id: 'f', name: 'notes.txt', mediaType: 'text/plain', bytes: 1, kind: 'text', text: content },
  ],
})

export function itemsOf(drafts: readonly MessageDraft[]): Item[] {
  return drafts.map((draft, seq) => ({ ...draft, id: `i${seq}`, seq, tokens: countMessage(draft, count) }))
}

const SUBJECTS = ['garden', 'weather', 'bicycle', 'recipe', 'library', 'holiday', 'painting']

export function smallTalk(turns: number): MessageDraft[] {
  return Array.from({ length: turns }, (_, turn) => [
    user(`Some thoughts on the ${SUBJECTS[turn % 7]} and the ${SUBJECTS[turn % 5]}, if there is time.`),
    assistant(`The ${SUBJECTS[turn % 7]} rewards patience, and so does the ${SUBJECTS[turn % 3]}.`),
  ]).flat()
}

export function prose(sentences: number): string {
  return Array.from({ length: sentences }, (_, at) => `The ${SUBJECTS[at % 7]} was quiet as usual.`).join(' ')
}
