import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as tick } from 'node:timers/promises'
import { jsonSchema, tool } from 'ai'
import type { CommandInput, CommandName, EventFrame, SummaryTask } from 'pleat-chat'
import { createService, type ServiceOptions } from 'pleat-chat/main'
import { checkGuarantees, scriptedModel, type ScriptedModelOptions } from 'pleat-chat/testing'
import { expect, onTestFinished } from 'vitest'
import { readArchive, readThread, shownBranch } from '../../main/testing/read-conversation.ts'
import { countMessage } from '../../src/history/count-message.ts'
import type { MessageDraft } from '../../src/history/item.ts'
import { loadTokenCounter } from '../../src/text/counter.ts'
import { png } from '../transfer/samples.ts'
import { attach, upload } from './upload.ts'

export { query } from './query.ts'

export const quickCount = (text: string) => Math.ceil(text.length / 4)

/** A text of about `tokens` tokens that starts with its label. */
export const sized = (label: string, tokens: number) =>
  `${label} `.padEnd(tokens * 4, 'lorem ipsum dolor. ').trim()

export function turns(count: number, tokens = 50, first = 0): MessageDraft[] {
  return Array.from({ length: count }, (_, index) => [
    { role: 'user' as const, text: sized(`[q${first + index}]`, tokens) },
    { role: 'assistant' as const, text: sized(`[a${first + index}]`, tokens) },
  ]).flat()
}

export function round(label: string, resultTokens: number[]): MessageDraft[] {
  const toolCalls = resultTokens.map((_, index) => ({
    id: `${label}_${index}`,
    name: 'look',
    arguments: `{"at":"${label}"}`,
  }))
  const results = toolCalls.map(({ id }, index) => ({
    role: 'tool' as const,
    callId: id,
    toolName: 'look',
    text: sized(`[${id}]`, resultTokens[index]!),
  }))
  return [{ role: 'assistant', text: '', toolCalls }, ...results]
}

export const lookTool = (execute: (input: { n: number }) => string | Promise<string>, more = {}) => ({
  look: tool({ inputSchema: jsonSchema<{ n: number }>({ type: 'object' }), execute, ...more }),
})

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pleat-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export const httpError = (statusCode: number, message: string) =>
  Object.assign(new Error(message), { statusCode })

/** A summarizer whose calls wait until the test answers them. */
export function heldSummarizer() {
  const calls: ({ task: SummaryTask } & PromiseWithResolvers<string>)[] = []
  const summarizer = (task: SummaryTask) =>
    calls[calls.push({ task, ...Promise.withResolvers<string>() }) - 1]!.promise
  return { calls, summarizer }
}

export function recordingSummarizer(
  write: (task: SummaryTask, index: number) => string = (_, index) => `- record ${index}`,
) {
  const tasks: SummaryTask[] = []
  const summarizer = async (task: SummaryTask) => write(task, tasks.push(task) - 1)
  return { tasks, summarizer, folds: () => tasks.filter((task) => task.kind === 'fold') }
}

export async function until(condition: () => unknown) {
  const deadline = Date.now() + 20_000
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${String(condition)}`)
    await tick()
  }
}

export type ChatOptions = Omit<ServiceOptions, 'model'> & {
  model?: ScriptedModelOptions | null
  history?: MessageDraft[]
}

/** One conversation on a real service with a strict scripted model, on a 4,096-token window by default. */
export async function startChat(
  { model: script, history = [], ...given }: ChatOptions = {},
  existingId?: string,
) {
  const countTokens = 'countTokens' in given ? given.countTokens : quickCount
  const model = scriptedModel({ window: 4096, countTokens, ...script })
  const service = await createService({ ...given, countTokens, model: script === null ? undefined : model })
  onTestFinished(() => service.close())
  const id = existingId ?? (await service.call('createConversation', {})).id
  const frames: EventFrame[] = []
  service.subscribe((frame) => frames.push(frame))

  function on(conversationId: string) {
    const call = <Name extends CommandName>(
      name: Name,
      input: Omit<CommandInput<Name>, 'conversationId'> = {} as never,
    ) => service.call(name, { ...input, conversationId } as CommandInput<Name>)
    const branch = async () => shownBranch(await readArchive(service, conversationId))
    const items = async () => (await branch()).items
    const settled = () => service.settled(conversationId)
    return {
      id: conversationId,
      call,
      items,
      texts: async () => (await items()).map(({ text }) => text),
      settled,
      rows: async () =>
        (await readThread(service, conversationId)).flatMap((item) =>
          item.role === 'compaction' ? item.compaction : [],
        ),
      /** What the cut in force holds. */
      async force() {
        const { cut, chain } = await branch()
        return { head: chain.at(-1), cards: cut?.cards ?? [], pins: cut?.pins ?? [] }
      },
      state: async () => (await call('open')).state,
      title: async () => (await call('open')).conversation.title,
      /** The checkpoints in force, oldest first. */
      chain: async () => (await branch()).chain,
      prepared: async () => (await branch()).prepared,
      /** Adds messages with no turn, by importing an archive in which the conversation has grown. */
      async add(messages: MessageDraft[]) {
        const count = countTokens ?? (await loadTokenCounter())
        const archive = await readArchive(service, conversationId)
        const { fork, items: own } = archive.branches[archive.conversations[0]!.shownBranch]!
        for (const message of structuredClone(messages)) {
          for (const file of (message.role === 'user' && message.attachments) || []) {
            file.id = crypto.randomUUID()
            if (file.kind === 'image')
              archive.images.push({ id: file.id, base64: png(file.width, file.height).toString('base64') })
          }
          own.push({
            ...message,
            id: crypto.randomUUID(),
            seq: fork + own.length,
            tokens: countMessage(message, count),
          })
        }
        await service.call('import', { uploadId: await upload(service, JSON.stringify(archive)) })
      },
      async say(text: string, attachmentIds?: string[]) {
        await call('send', { text, attachmentIds })
        await settled()
      },
      /** Waits for background work too. */
      rest: () => service.settled(conversationId, { summaries: true }),
      next: async (next?: string) =>
        (await call('inspect', { next })).messages
          .map(({ content }) => (typeof content === 'string' ? content : ''))
          .join('\n'),
      expectSound: async () => {
        expect(await checkGuarantees(service, conversationId)).toEqual([])
      },
      async expectAnswered() {
        expect((await call('open')).state.failure).toBeNull()
        const last = (await readThread(service, conversationId)).findLast(
          (item) => item.role !== 'compaction',
        )
        expect([last?.role, last?.role === 'assistant' && last.status]).toEqual(['assistant', undefined])
      },
    }
  }

  const chat = {
    ...on(id),
    on,
    service,
    attach: (name: string, content: string | Uint8Array) => attach(service, name, content),
    model,
    frames,
    chats: () => model.requests.filter((request) => request.kind === 'chat'),
    lastRequest: () => chat.chats().at(-1)!.texts.join('\n'),
    refusals: () => model.requests.flatMap((request) => request.refused ?? []),
  }
  if (history.length > 0) await chat.add(history)
  return chat
}
