import type { Json } from '../history/item.ts'
import { LIMITS } from '../limits.ts'
import { type Fields, fieldsOf, textOf } from '../messages/fields.ts'
import { at, Malformed, quoted } from '../messages/malformed.ts'
import { type Archive, isArchive, readArchive } from './archive.ts'
import { ArchiveParts, BACKUP_HEADER, RECORD_FORMAT, type BackupSetup, readBackupSetup } from './backup.ts'
import { isChatGptConversation, readChatGpt } from './chatgpt.ts'
import { ClaudeCodeChat, isClaudeCodeLine } from './claude-code.ts'
import { isClaudeConversation, isClaudeIndex, readClaude } from './claude.ts'
import { checkLimits, jsonValues } from './json-values.ts'
import { isLibreChatConversation, readLibreChat } from './librechat.ts'
import type { ImportedChat } from './message-tree.ts'
import { isOpenWebUiConversation, readOpenWebUi } from './open-webui.ts'
import { hasKey, isBlank, PlainChat, readMessageList } from './plain-import.ts'
import type { ReadContext } from './read-context.ts'

export type Imported = ImportedChat | Archive | { kind: 'backup'; setup: BackupSetup }

/** Formats that have one object for each conversation. The first that recognises it reads it. */
const READERS: [
  recognises: (value: Fields) => boolean,
  read: (value: Fields, context: ReadContext) => Imported,
][] = [
  [isArchive, readArchive],
  [isClaudeConversation, readClaude],
  [isOpenWebUiConversation, readOpenWebUi],
  [isLibreChatConversation, readLibreChat],
  [(value) => hasKey(value, 'messages') && !('mapping' in value), readMessageList],
  [isChatGptConversation, readChatGpt],
]

/** The file is valid JSON, but of some other kind. */
export class NoConversation extends Malformed {
  constructor(
    message = 'this holds no conversation. Pleat reads messages with a role and content, the exports of ChatGPT, Claude, Claude Code, Open WebUI and LibreChat, and its own archives and backups.',
  ) {
    super(message)
  }
}

/** The conversations in a JSON text, told apart by their content. Each is read only when it is asked for. */
export async function* readConversations(
  text: AsyncIterable<string>,
  context: ReadContext,
): AsyncGenerator<Imported> {
  /** For a file that is one conversation, with a value for each message. */
  let lines: PlainChat | ClaudeCodeChat | undefined
  let held = { length: 0, values: 0 }
  let count = 0
  const parts = new ArchiveParts(context)

  function* readValue(value: Json): Generator<Imported> {
    const fields = Array.isArray(value) && !lines ? asMessageList(value) : fieldsOf(value)
    if (parts.take(fields)) return
    const read = hasKey(fields, 'role') ? undefined : READERS.find(([recognises]) => recognises(fields))?.[1]
    if (read) {
      count++
      try {
        if (isArchive(fields)) parts.addTo(fields)
        yield read(fields, context)
      } catch (error) {
        const title = textOf(fields.title) || textOf(fields.name)
        throw count > 1 || title ? at(`conversation ${title ? quoted(title) : count}`, error) : error
      }
    } else if (fields.format === BACKUP_HEADER.format) {
      yield { kind: 'backup', setup: readBackupSetup(fields) }
    } else if (Array.isArray(fields.conversations)) {
      for (const inner of fields.conversations) yield* readValue(inner)
    } else if ((lines ??= count === 0 ? collectorOf(fields, context) : undefined)) lines.add(value)
    else if (isBlank(value)) return
    else if (count > 0)
      throw at(`conversation ${count + 1}`, new Malformed(`${quoted(value)} is not a conversation.`))
    else if (!isClaudeIndex(fields)) throw new NoConversation()
    else
      throw new NoConversation(
        'this is the index of a Claude export. Download the zips that it lists, and import those.',
      )
  }

  for await (const { value, start, opensList, length, values, depth } of jsonValues(text)) {
    // In JSON Lines, each list of messages is a conversation.
    if (lines && opensList) {
      yield lines.finish()
      lines = undefined
      held = { length: 0, values: 0 }
    }
    const size = { length: held.length + length, values: held.values + values, depth }
    checkLimits(size, mostDepthOf(fieldsOf(value)), start)
    yield* readValue(value)
    if (lines) held = size
  }
  if (lines) yield lines.finish()
}

function asMessageList(messages: Json[]): Fields {
  return hasKey(fieldsOf(messages[0]), 'role') ? { messages } : {}
}

function mostDepthOf(value: Fields): number {
  if ('messagesTree' in value) return LIMITS.treeNesting
  // Pleat's own files put a few levels around what was once imported.
  return LIMITS.nesting + (isArchive(value) || value.format === RECORD_FORMAT ? 8 : 0)
}

function collectorOf(first: Fields, context: ReadContext): PlainChat | ClaudeCodeChat | undefined {
  if (hasKey(first, 'role')) return new PlainChat(context)
  return isClaudeCodeLine(first) ? new ClaudeCodeChat(context) : undefined
}
