import { isGuess, type Pin } from '../../src/history/pin.ts'
import { trackInstructions } from '../../src/memory/pins/instructions.ts'
import { laterWordsOf } from '../../src/memory/pins/later-words.ts'
import { pinsText } from '../../src/memory/record-text.ts'
import { frame } from '../../src/text/frame.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { StoredProject } from '../storage/projects.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import { type BorderContext, mayRead } from './borders.ts'
import { filesOf } from './files.ts'

/** How many items after a pinned instruction are read for its withdrawal. */
const FOLLOWED = 400

/** A project's pins, under the conversations that they quote, and the names of its files. */
export function projectText(
  context: BorderContext,
  project: StoredProject,
  asker: StoredConversation,
): string {
  const { store } = context
  const name = `the project ${JSON.stringify(project.name)}`
  const pinned = [...Map.groupBy(project.pins, ({ source }) => source?.conversationId)].map(
    ([sourceId, stored]) => {
      const source = sourceId === undefined ? undefined : store.conversations.find(sourceId)
      // The user chose to send the pin to any model, but not what follows it (J1).
      const history = source && mayRead(context, asker, source) && store.branches.history(source.branchId)
      const pins = stored.map(({ source: place, ...fields }, index) => {
        const pin: Pin = { itemId: '', seq: index, ...place, ...fields, source: 'user' }
        return history ? { ...pin, later: laterWordsIn(history, pin) } : pin
      })
      const place = source ? `${name} from the conversation ${JSON.stringify(source.title)}` : name
      return pinsText(pins, `Pinned to ${place}. The user's instructions here apply until changed.`)
    },
  )
  const files = filesOf(store, project)
    .map(({ file }) => file.name)
    .join('\n')
  const note = `The files of ${name}. What a message needs of them is quoted with it.`
  return [...pinned, files && frame('note', note, files)].filter(Boolean).join('\n\n')
}

/** What the user went on to say about the instructions that a pin quotes (P3). */
function laterWordsIn(history: SqliteHistory, { itemId, seq, text }: Pin): Pin['later'] {
  const isQuoted = (rule: Pin): boolean => rule.itemId === itemId && text.includes(rule.text)
  if (!trackInstructions([], history.read(seq, seq + 1)).some(isQuoted)) return undefined
  const rules = trackInstructions([], history.read(seq, seq + FOLLOWED))
  return rules
    .filter(isQuoted)
    .flatMap((rule) => laterWordsOf(rule, rules))
    .filter((words) => !isGuess(words))
}
