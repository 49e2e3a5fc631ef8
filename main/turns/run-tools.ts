import { randomUUID } from 'node:crypto'
import type { Tool } from 'ai'
import type { ToolCall } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { unlessAborted } from '../../src/pace.ts'
import { countMessagePaced } from '../../src/history/count-message.ts'
import type { Thread } from '../service/thread.ts'
import { HISTORY_TOOLS } from '../../src/memory/recall/history-tools.ts'

/** Runs a round's calls side by side and stores a result for each, in order, whatever becomes of it. */
export async function runTools(
  thread: Thread,
  calls: readonly ToolCall[],
  signal: AbortSignal,
): Promise<void> {
  const outcomes = calls.map((call) =>
    unlessAborted(runCall(thread, call, signal), signal).then(
      (text) => ({ text }),
      (error: unknown) => ({
        text: signal.aborted ? 'The user stopped this call.' : messageOf(error),
        isError: true,
      }),
    ),
  )
  for (const [index, call] of calls.entries()) {
    const outcome = await outcomes[index]!
    const over = outcome.text.length - LIMITS.messageLength
    const text =
      over > 0
        ? `${outcome.text.slice(0, LIMITS.messageLength)}\n[${over} more characters were not kept.]`
        : outcome.text
    const result = { role: 'tool' as const, callId: call.id, toolName: call.name, ...outcome, text }
    const tokens = await countMessagePaced(result, thread.service.count)
    thread.append({ ...result, id: randomUUID(), tokens, createdAt: new Date().toISOString() })
  }
}

async function runCall(thread: Thread, call: ToolCall, signal: AbortSignal): Promise<string> {
  const { toolbox } = thread.service
  const tool = toolbox.find(call.name)
  const written: unknown = JSON.parse(call.arguments.trim() || '{}')
  if (!tool && HISTORY_TOOLS.some(({ name }) => name === call.name)) {
    return thread.compactor.runHistoryTool(call.name, Object(written) as Record<string, unknown>)
  }
  if (!tool?.execute) throw new Error(`There is no tool named ${call.name}.`)

  const input = await validated(tool, written)
  if (
    (await toolbox.needsApproval(call.name, input, call.id)) &&
    !(await thread.approvals.ask(call, signal))
  ) {
    throw new Error('The user did not allow this call.')
  }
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
  return typeof output === 'string' ? output : (JSON.stringify(output) ?? '')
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
