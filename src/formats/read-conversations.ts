import type { Json } from '../history/item.ts'
import { type Archive, isArchive, readArchive } from './archive.ts'
import { isChatGptConversation, readChatGpt } from './chatgpt.ts'
import { isClaudeConversation, readClaude } from './claude.ts'
import { type Fields, fieldsOf, textOf } from './fields.ts'
import { JsonReader } from './json-reader.ts'
import { at, Malformed, quoted } from './malformed.ts'
import type { ImportedChat } from './message-tree.ts'
import { isBlank, isPlainMessage, PlainChat } from './plain-import.ts'
import type { ReadContext } from './read-context.ts'

export type Imported = ImportedChat | Archive

/** The file is valid JSON, but of some other kind. */
export class NoConversation extends Malformed {
  constructor() {
    super(
      'this holds no conversation. Pleat reads chat-completions messages, ChatGPT and Claude exports, and its own archives.',
    )
  }
}

/** The conversations in a JSON text, told apart by their content. Only one is in memory at a time. */
export async function* readConversations(
  text: AsyncIterable<string>,
  context: ReadContext,
): AsyncGenerator<Imported> {
  const json = new JsonReader()
  let loose: PlainChat | undefined
  let count = 0

  async function* readValue(value: Json): AsyncGenerator<Imported> {
    const fields = fieldsOf(value)
    const read = readerOf(fields)
    if (read) {
      count++
      try {
        yield await read(fields, context)
      } catch (error) {
        const title = textOf(fields.title) || textOf(fields.name)
        throw count > 1 || title ? at(`conversation ${title ? quoted(title) : count}`, error) : error
      }
      if (!loose) json.release()
    } else if (Array.isArray(fields.conversations)) {
      for (const inner of fields.conversations) yield* readValue(inner)
    } else if (loose ?? (count === 0 && isPlainMessage(fields))) {
      await (loose ??= new PlainChat(context)).add(value)
    } else if (isBlank(value)) context.skip('empty conversations')
    else if (count === 0) throw new NoConversation()
    else throw at(`conversation ${count + 1}`, new Malformed(`${quoted(value)} is not a conversation.`))
    await context.pace()
  }

  for await (const piece of text) {
    for (const value of json.push(piece)) yield* readValue(value)
    await context.pace()
  }
  for (const value of json.end()) yield* readValue(value)
  if (loose) yield loose.finish()
}

function readerOf(value: Fields): ((value: Fields, context: ReadContext) => Promise<Imported>) | undefined {
  if ('role' in value) return undefined
  if (isArchive(value)) return readArchive
  if (isClaudeConversation(value)) return readClaude
  if ('messages' in value && !('mapping' in value)) return readMessageList
  return isChatGptConversation(value) ? readChatGpt : undefined
}

async function readMessageList({ messages, title }: Fields, context: ReadContext): Promise<ImportedChat> {
  if (!Array.isArray(messages)) throw new Malformed(`"messages" must be a list, but is ${quoted(messages)}.`)
  const chat = new PlainChat(context)
  for (const [index, message] of messages.entries()) {
    await chat.add(message)
    // A long conversation is then in memory once, not twice.
    messages[index] = null
    await context.pace()
  }
  return chat.finish(textOf(title))
}
