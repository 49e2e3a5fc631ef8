import { type CommandInput, type Failure, type ItemView, type ThreadState, toFailure } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import { figure, note, print } from '../terminal.ts'

export interface Turn {
  /** Absent: go on with the turn that failed. */
  text?: string
  approve(
    this: void,
    call: ThreadState['approvals'][number],
  ): Promise<CommandInput<'answerApproval'>['answer']>
}

/** Sends a message and prints the reply as it comes. Says why, if the turn failed. */
export async function runTurn(
  service: Service,
  conversationId: string,
  turn: Turn,
): Promise<Failure | undefined> {
  const printed = new Map<string, number>()
  const ended = new Set<string>()
  const asked = new Set<string>()
  let questions: Promise<unknown> = Promise.resolve()
  let lineOpen = false
  let failure: Failure | undefined

  function printFrom(itemId: string, offset: number, text: string): void {
    const done = printed.get(itemId) ?? 0
    const fresh = text.slice(Math.max(0, done - offset))
    if (!fresh) return
    printed.set(itemId, offset + text.length)
    print(fresh)
    lineOpen = !fresh.endsWith('\n')
  }

  function endLine(): void {
    if (lineOpen) print('\n')
    lineOpen = false
  }

  function aside(line: string): void {
    // Only on a screen would it land in the middle of the reply.
    if (process.stdout.isTTY) endLine()
    note(line)
  }

  function onItem(item: ItemView): void {
    if (ended.has(item.id)) return
    if (item.role === 'assistant') {
      printFrom(item.id, 0, item.text)
      if (item.status === 'streaming') return
      ended.add(item.id)
      endLine()
      failure = item.failure
      if (item.status === 'cut-off') aside('The reply was cut off at the output limit.')
      for (const call of item.toolCalls ?? []) aside(`Tool: ${call.name}`)
    } else if (item.role === 'compaction' && item.compaction.status !== 'running') {
      ended.add(item.id)
      const { tokensBefore, tokensAfter, author, failure: cause } = item.compaction
      const how = author === 'quick' ? ' (quick summary)' : ''
      if (tokensAfter !== undefined)
        aside(`Compacted: ${figure(tokensBefore)} → ${figure(tokensAfter)} tokens${how}.`)
      else if (cause) aside(`Not compacted. ${cause.message}`)
    }
  }

  function onState({ approvals = [], notice }: Partial<ThreadState>): void {
    if (notice) aside(notice)
    for (const call of approvals.filter(({ id }) => !asked.has(id))) {
      asked.add(call.id)
      questions = questions
        .then(() => turn.approve(call))
        .then((answer) => {
          if (answer === 'deny') aside(`${call.name} was not allowed to run.`)
          return service.call('answerApproval', { conversationId, callId: call.id, answer })
        })
        // The turn was stopped while the question was open.
        .catch(() => {})
        .finally(() => asked.delete(call.id))
    }
  }

  const unsubscribe = service.subscribe(({ stream, event }) => {
    if (stream !== conversationId) return
    if (event.type === 'item') onItem(event.item)
    else if (event.type === 'state') onState(event.state)
    else if (event.type === 'delta' && event.field === 'text')
      printFrom(event.itemId, event.offset, event.text)
  })
  try {
    const { text } = turn
    await (text === undefined
      ? service.call('retry', { conversationId })
      : service.call('send', { conversationId, text }))
    await service.settled(conversationId)
    return failure ?? (await service.call('open', { conversationId })).state.failure ?? undefined
  } catch (error) {
    return toFailure(error)
  } finally {
    unsubscribe()
    endLine()
  }
}
