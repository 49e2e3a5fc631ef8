import { randomUUID } from 'node:crypto'
import type { Tool } from 'ai'
import type { Compactor } from '../../src/compaction/compactor.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { AssistantItem, ToolCall, ToolItem } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { HISTORY_TOOLS } from '../../src/memory/recall/history-tools.ts'
import { unlessAborted } from '../../src/unless-aborted.ts'
import type { Approvals } from './approvals.ts'
import type { Services } from './services.ts'
import type { Transcript } from './transcript.ts'

interface ToolParts extends Pick<Services, 'toolbox' | 'count'> {
  transcript: Pick<Transcript, 'append'>
  compactor: Pick<Compactor, 'answerHistoryTool'>
  approvals: Approvals
}

type Outcome = Pick<ToolItem, 'text' | 'isError' | 'denied' | 'sources'>

/** Runs a reply's calls side by side and stores a result for each, in order, whatever becomes of it. */
export async function runTools(parts: ToolParts, reply: AssistantItem, signal: AbortSignal): Promise<void> {
  const calls = reply.toolCalls ?? []
  const outcomeOf = (call: ToolCall): Promise<Outcome> =>
    unlessAborted(runCall(parts, call, reply.id, signal), signal).catch((error: unknown) => ({
      text: signal.aborted ? 'The user stopped this call.' : messageOf(error),
      isError: true,
    }))
  // A history tool runs just before its result is stored, so that it cannot return what was deleted meanwhile (H5).
  const started = calls.map((call) => (parts.toolbox.find(call.name) ? outcomeOf(call) : undefined))
  for (const [index, call] of calls.entries()) {
    const outcome = await (started[index] ?? outcomeOf(call))
    const over = outcome.text.length - LIMITS.messageLength
    const text =
      over > 0
        ? `${outcome.text.slice(0, LIMITS.messageLength)}\n[${over} more characters were not kept.]`
        : outcome.text
    const result = { role: 'tool' as const, callId: call.id, toolName: call.name, ...outcome, text }
    const tokens = countMessage(result, parts.count)
    parts.transcript.append({ ...result, id: randomUUID(), tokens, createdAt: new Date().toISOString() })
  }
}

async function runCall(
  { toolbox, compactor, approvals }: ToolParts,
  call: ToolCall,
  replyId: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const tool = toolbox.find(call.name)
  const written: unknown = JSON.parse(call.arguments.trim() || '{}')
  if (!tool && HISTORY_TOOLS.some(({ name }) => name === call.name)) {
    return compactor.answerHistoryTool(call.name, Object(written) as Record<string, unknown>)
  }
  if (!tool?.execute) throw new Error(`There is no tool named ${call.name}.`)

  const input = await validated(tool, written)
  if (
    (await toolbox.needsApproval(call.name, input, call.id)) &&
    !(await approvals.ask(call, replyId, signal))
  )
    return { text: 'The user did not allow this call.', isError: true, denied: true }
  signal.throwIfAborted()
  let output: unknown = await tool.execute(input, {
    toolCallId: call.id,
    messages: [],
    abortSignal: signal,
    context: undefined,
  })
  // A tool that streams its progress ends with its result.
  if (Symbol.asyncIterator in Object(output))
    for await (const step of output as AsyncIterable<unknown>) output = step
  return { text: typeof output === 'string' ? output : (JSON.stringify(output) ?? '') }
}

async function validated(tool: Tool, input: unknown): Promise<unknown> {
  const { asSchema } = await import('ai')
  const result = await asSchema(tool.inputSchema).validate?.(input)
  if (result?.success === false) throw result.error
  return result ? result.value : input
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
