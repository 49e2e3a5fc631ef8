import type { Json, MessageDraft } from '../history/item.ts'
import { type Fields, fieldsOf, listOf, textOf } from '../messages/fields.ts'
import { readDate } from './dates.ts'
import { MessageReader, roleNamed } from './message-reader.ts'
import { buildTree, type ImportedChat, type Linked, sourceIdOf } from './message-tree.ts'
import { type ReadContext, type SkipReason, unlessEmpty } from './read-context.ts'

interface Said {
  id: string
  role: string
  blocks: Json[]
  timestamp: Json | undefined
  model: string
  /** A reply is written one block to a line, each with this id. */
  replyId: string
}

/** A prompt, and all that descends from it up to the next. */
interface Turn extends Linked {
  said: Said[]
}

/** What the program wrote in the user's name. */
const NOTICE = /^\s*(?:<local-command-|<task-notification>|\[Request interrupted by user)/

export function isClaudeCodeLine(line: Fields): boolean {
  return (
    typeof line.type === 'string' &&
    ['sessionId', 'parentUuid', 'leafUuid', 'snapshot'].some((key) => key in line)
  )
}

/**
 * Collects the lines of a transcript. Their links also fork at parallel tool calls, hooks and progress notes, so only
 * a prompt starts a branch, and the lines of one turn follow each other in the order of the file.
 */
export class ClaudeCodeChat {
  readonly #context: ReadContext
  readonly #turns: Turn[] = [{ id: 'start', parentId: '', said: [] }]
  readonly #turnOf = new Map<string, Turn>()
  readonly #titles: { custom?: string; generated?: string } = {}
  readonly #summaries = new Map<string, string>()
  #newest = this.#turns[0]!
  #sessionId = ''
  /** The file is a subagent's own transcript if its first line of talk is a subagent's. */
  #isSubagent: boolean | undefined

  constructor(context: ReadContext) {
    this.#context = context
  }

  add(value: Json): void {
    const line = fieldsOf(value)
    if (line.type === 'custom-title') this.#titles.custom = textOf(line.customTitle)
    if (line.type === 'ai-title') this.#titles.generated = textOf(line.aiTitle)
    if (line.type === 'summary') this.#summaries.set(textOf(line.leafUuid), textOf(line.summary))
    const said = saidIn(line, textOf(line.uuid) || `line ${this.#turnOf.size + 1}`)
    const id = said?.id ?? textOf(line.uuid)
    // A resumed session repeats earlier lines.
    if (!id || this.#turnOf.has(id)) return

    let turn = this.#turnBefore(line)
    const reason = said && this.#reasonToSkip(line, said)
    if (reason) this.#context.skip(reason)
    else if (said) {
      const isPrompt =
        said.role === 'user' && !said.blocks.some((block) => fieldsOf(block).type === 'tool_result')
      if (isPrompt) this.#turns.push((turn = { id, parentId: turn.id, said: [] }))
      const begun = said.replyId && turn.said.findLast((other) => other.role === 'assistant')
      if (begun && begun.replyId === said.replyId) begun.blocks = begun.blocks.concat(said.blocks)
      else turn.said.push(said)
      this.#newest = turn
      this.#sessionId = textOf(line.sessionId) + (this.#isSubagent ? `/${textOf(line.agentId)}` : '')
    }
    this.#turnOf.set(id, turn)
  }

  finish(): ImportedChat {
    const context = this.#context
    const reader = new MessageReader(context)
    const read = ({ id, role, blocks, timestamp, model }: Said): MessageDraft[] =>
      unlessEmpty(context, () =>
        reader.blocks(role, blocks, { externalId: id, createdAt: readDate(timestamp) }, { model }),
      )
    // A file can hold the summaries of other sessions too.
    const summary = [...this.#summaries].findLast(([leafId]) => this.#turnOf.has(leafId))?.[1]
    return {
      kind: 'chat',
      ...buildTree(this.#turns, this.#newest.id, context, (turn) => turn.said.flatMap(read)),
      sourceId: sourceIdOf('claude-code', this.#sessionId),
      title: this.#titles.custom || this.#titles.generated || summary || '',
    }
  }

  /** A compaction starts a new chain, and its link to the old one can name a line that comes later. */
  #turnBefore(line: Fields): Turn {
    if (line.parentUuid === null && line.subtype !== 'compact_boundary') return this.#turns[0]!
    return this.#turnOf.get(textOf(line.parentUuid ?? line.logicalParentUuid)) ?? this.#newest
  }

  #reasonToSkip(line: Fields, { role, blocks: [first] }: Said): SkipReason | undefined {
    this.#isSubagent ??= line.isSidechain === true
    if (line.isSidechain === true && !this.#isSubagent) return 'messages of subagents'
    if (line.isCompactSummary) return 'summaries made by another program'
    if (line.isApiErrorMessage) return 'error notices'
    const isNotice = role === 'user' && NOTICE.test(textOf(first) || textOf(fieldsOf(first).text))
    return line.isMeta || fieldsOf(line.attachment).isMeta || isNotice ? 'hidden messages' : undefined
  }
}

function saidIn(line: Fields, id: string): Said | undefined {
  const { id: replyId, role: spoken, content, model } = fieldsOf(line.message)
  // What the user types while a turn runs is recorded as an attachment to it.
  const queued = fieldsOf(line.attachment).type === 'queued_command' && fieldsOf(line.attachment).prompt
  const role = queued ? 'user' : (roleNamed(line.type) ?? roleNamed(spoken))
  if (role !== 'user' && role !== 'assistant') return undefined
  const given = queued || content
  const blocks = typeof given === 'string' ? [asTyped(given)] : listOf(given)
  return { id, role, blocks, timestamp: line.timestamp, model: textOf(model), replyId: textOf(replyId) }
}

/** A slash command is recorded in tags. */
function asTyped(text: string): string {
  const name = text.startsWith('<command-') && /<command-name>([^<]*)/.exec(text)?.[1]
  const rest = name && text.split(/<\/?command-args>/)[1]
  return name ? `${name} ${rest || ''}`.trim() : text
}
