import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { type AssistantMessage, createAssistantMessageEventStream, type Message } from '@earendil-works/pi-ai'
import {
  createAgentSession,
  DefaultResourceLoader,
  ModelRuntime,
  SessionManager,
  SettingsManager,
  type ToolDefinition,
} from '@earendil-works/pi-coding-agent'
import { type Engine, SYSTEM_PROMPT } from '../engines/engine.ts'
import { type FakeModel, withCalls } from '../engines/fake-model.ts'

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

/** pi's agent session with its default compaction, writing its session file. */
export const pi: Engine = {
  async start({ folder, model, history, tools }) {
    const sessionManager = history ? SessionManager.create(folder, join(folder, 'sessions')) : stored(folder)
    for (const { role, content } of history ?? []) {
      sessionManager.appendMessage(
        role === 'user' ? { role, content, timestamp: Date.now() } : reply(content),
      )
    }
    const modelRuntime = await runtimeFor(model, folder)
    // Its retries stay, without their seconds of waiting.
    const settingsManager = SettingsManager.inMemory({
      retry: { baseDelayMs: 1 },
      // Its defaults, where they leave room in the window.
      compaction: {
        reserveTokens: Math.min(16_384, model.window / 4),
        keepRecentTokens: Math.min(20_000, model.window / 4),
      },
    })
    const places = { cwd: folder, agentDir: folder, settingsManager }
    const resourceLoader = new DefaultResourceLoader({ ...places, systemPrompt: SYSTEM_PROMPT })
    await resourceLoader.reload()
    const customTools = tools?.names.map((name): ToolDefinition => ({
      name,
      label: name,
      description: name,
      parameters: { type: 'object' },
      execute: async (callId) => ({ content: [{ type: 'text', text: tools.result(callId) }], details: {} }),
    }))
    const { session } = await createAgentSession({
      ...places,
      model: modelRuntime.getModel('fake', 'fake'),
      thinkingLevel: 'off',
      modelRuntime,
      resourceLoader,
      sessionManager,
      tools: tools?.names ?? [],
      customTools,
    })
    return { turn: (text) => session.prompt(text), close: async () => session.dispose() }
  },

  async open(folder) {
    return { messages: stored(folder).buildSessionContext().messages.length, close: async () => {} }
  },
}

function stored(folder: string): SessionManager {
  const sessions = join(folder, 'sessions')
  return SessionManager.open(join(sessions, readdirSync(sessions)[0]!), sessions, folder)
}

function reply(text: string, input = 0, output = 0): AssistantMessage {
  return {
    role: 'assistant',
    content: text ? [{ type: 'text', text }] : [],
    api: 'fake',
    provider: 'fake',
    model: 'fake',
    usage: { ...FREE, input, output, totalTokens: input + output, cost: { ...FREE, total: 0 } },
    stopReason: 'stop',
    timestamp: Date.now(),
  }
}

function textOf(message: Message): string {
  const { content } = message
  const sections = message.role === 'system' ? Object.values(message.sections ?? {}).join('\n') : ''
  if (typeof content === 'string') return content + sections
  const calls = content.flatMap((part) =>
    part.type === 'toolCall' ? { name: part.name, input: part.arguments } : [],
  )
  return withCalls(content.map((part) => (part.type === 'text' ? part.text : '')).join('') + sections, calls)
}

async function runtimeFor(model: FakeModel, folder: string): Promise<ModelRuntime> {
  const runtime = await ModelRuntime.create({
    authPath: join(folder, 'auth.json'),
    modelsPath: join(folder, 'models.json'),
  })
  const limits = { contextWindow: model.window, maxTokens: model.maxOutput }
  runtime.registerProvider('fake', {
    api: 'fake',
    apiKey: 'none',
    baseUrl: 'fake:',
    models: [{ id: 'fake', name: 'fake', input: ['text'], reasoning: false, cost: FREE, ...limits }],
    streamSimple(_, context) {
      const stream = createAssistantMessageEventStream()
      const messages = context.messages.map(textOf)
      model.answer(messages[0]?.includes('summarization assistant') ? 'summary' : 'chat', messages).then(
        ({ text, calls, input, output }) => {
          const partial = reply(text, input, output)
          for (const { id, name, input: given } of calls) {
            partial.content.push({ type: 'toolCall', id, name, arguments: given as Record<string, string> })
          }
          const reason = calls.length > 0 ? 'toolUse' : 'stop'
          stream.push({ type: 'start', partial })
          stream.push({ type: 'text_delta', contentIndex: 0, delta: text, partial })
          stream.push({ type: 'done', reason, message: { ...partial, stopReason: reason } })
        },
        ({ message }: Error) =>
          stream.push({
            type: 'error',
            reason: 'error',
            error: { ...reply(''), stopReason: 'error', errorMessage: message },
          }),
      )
      return stream
    },
  })
  return runtime
}
