import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { type ChatModel, createService, type Service, type ServiceOptions } from '../../main/index.ts'
import type { Prompt, StreamPart } from '../../src/ai-sdk/model.ts'
import { SCRIPTED_PROVIDER } from '../../src/context/summarizer.ts'
import { includes } from '../../src/history/ranges.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import { type Engine, type Setup, SYSTEM_PROMPT } from './engine.ts'
import { type Call, type FakeModel, withCalls } from './fake-model.ts'

function textOf({ content }: Prompt[number]): string {
  if (typeof content === 'string') return content
  const calls = content.flatMap((part) =>
    part.type === 'tool-call' ? { name: part.toolName, input: part.input } : [],
  )
  const texts = content.map((part) => {
    if (part.type === 'tool-result' && 'value' in part.output) return part.output.value as string
    return part.type === 'text' ? part.text : ''
  })
  return withCalls(texts.join(''), calls)
}

function chatModel(model: FakeModel, kind: Call['kind']): ChatModel {
  function* partsOf({
    text,
    calls,
    input,
    output,
  }: Awaited<ReturnType<FakeModel['answer']>>): Generator<StreamPart> {
    yield { type: 'text-start', id: 'text' }
    yield { type: 'text-delta', id: 'text', delta: text }
    yield { type: 'text-end', id: 'text' }
    for (const call of calls) {
      yield { type: 'tool-call', toolCallId: call.id, toolName: call.name, input: JSON.stringify(call.input) }
    }
    yield {
      type: 'finish',
      finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
      usage: {
        inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: output, text: output, reasoning: 0 },
      },
    }
  }
  return {
    key: kind,
    name: kind,
    window: model.window,
    maxOutput: model.maxOutput,
    toolCalling: true,
    languageModel: {
      specificationVersion: 'v4',
      // Its summaries are not of their sources, and only a scripted model's go unchecked (F8).
      provider: SCRIPTED_PROVIDER,
      modelId: kind,
      supportedUrls: {},
      doGenerate: () => Promise.reject(new Error('Pleat only streams.')),
      async doStream({ prompt }) {
        const parts = partsOf(await model.answer(kind, prompt.map(textOf)))
        const start = (controller: ReadableStreamDefaultController<StreamPart>): void => {
          for (const part of parts) controller.enqueue(part)
          controller.close()
        }
        return { stream: new ReadableStream({ start }) }
      },
    },
  }
}

/** The service on disk, with its defaults. */
export function startService(
  folder: string,
  model: FakeModel,
  options: ServiceOptions = {},
): Promise<Service> {
  const models = { model: chatModel(model, 'chat'), summaryModel: chatModel(model, 'summary') }
  return createService({ dataDir: folder, systemPrompt: SYSTEM_PROMPT, ...models, ...options })
}

export async function importJson(service: Service, folder: string, content: unknown): Promise<string> {
  const file = join(folder, 'import.json')
  writeFileSync(file, JSON.stringify(content))
  const { conversations } = await service.importFiles([file])
  rmSync(file)
  return conversations[0]!.id
}

export async function newestConversation(service: Service): Promise<string> {
  return (await service.call('hello', {})).conversations[0]!.id
}

export async function takeTurn(
  service: Service,
  conversationId: string,
  text: string,
  attachmentIds?: string[],
): Promise<void> {
  await service.call('send', { conversationId, text, attachmentIds })
  await service.settled(conversationId)
}

function toolsOf({ names, result }: NonNullable<Setup['tools']>): ServiceOptions['tools'] {
  const execute = (_: unknown, { toolCallId }: { toolCallId: string }): string => result(toolCallId)
  return Object.fromEntries(
    names.map((name) => [name, { description: name, inputSchema: z.looseObject({}), execute }]),
  )
}

function serviceWith(options: ServiceOptions): Engine {
  return {
    async start({ folder, model, history, tools }) {
      const service = await startService(folder, model, {
        ...options,
        tools: tools && toolsOf(tools),
      })
      if (history?.length === 0) await service.call('createConversation', { title: 'Bench' })
      else if (history) await importJson(service, folder, { title: 'Bench', messages: history })
      const conversationId = await newestConversation(service)
      await service.call('open', { conversationId })
      return {
        turn: (text) => takeTurn(service, conversationId, text),
        async folded() {
          const { length, state } = await service.call('open', { conversationId })
          const texts: string[] = []
          for (let page = 0; page * PAGE_SIZE < length; page++) {
            const { items } = await service.call('loadPage', { conversationId, page })
            texts.push(
              ...items.filter(({ seq }) => includes(state.context.folded, seq)).map(({ text }) => text),
            )
          }
          return texts
        },
        close: () => service.close(),
      }
    },

    async open(folder, model) {
      const service = await startService(folder, model, options)
      const { items } = await service.call('open', { conversationId: await newestConversation(service) })
      return { messages: items.length, close: () => service.close() }
    },
  }
}

export const pleat = serviceWith({})
export const withoutRecall = serviceWith({ recall: false })
export const inForeground = serviceWith({ turnMaintenanceMode: 'foreground' })
