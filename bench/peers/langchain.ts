import { BaseChatModel } from '@langchain/core/language_models/chat_models'
import type { ChatResult } from '@langchain/core/outputs'
import { MemorySaver } from '@langchain/langgraph'
import {
  AIMessage,
  type BaseMessage,
  createAgent,
  summarizationMiddleware,
  tool,
  type ToolRuntime,
} from 'langchain'
import { type Engine, SYSTEM_PROMPT } from '../engines/engine.ts'
import { type Call, type FakeModel, withCalls } from '../engines/fake-model.ts'

class Model extends BaseChatModel {
  readonly answer: (messages: string[]) => ReturnType<FakeModel['answer']>

  constructor(model: FakeModel, kind: Call['kind']) {
    super({})
    this.answer = (messages) => model.answer(kind, messages)
  }

  _llmType(): string {
    return 'fake'
  }

  override bindTools(): this {
    return this
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    const texts = messages.map((message) => {
      const calls = AIMessage.isInstance(message) ? message.tool_calls : []
      return withCalls(
        message.text,
        calls?.map(({ name, args }) => ({ name, input: args })),
      )
    })
    const { text, calls, input, output } = await this.answer(texts)
    const message = new AIMessage({
      content: text,
      tool_calls: calls.map(({ id, name, input: args }) => ({ id, name, args })),
      usage_metadata: { input_tokens: input, output_tokens: output, total_tokens: input + output },
    })
    return { generations: [{ text, message }] }
  }
}

/** An agent with the summarization middleware and an in-memory checkpointer. */
function agentWith({ trimmed }: { trimmed: boolean }): Engine {
  return {
    async start({ model, history = [], tools }) {
      const agent = createAgent({
        model: new Model(model, 'chat'),
        systemPrompt: SYSTEM_PROMPT,
        tools: tools?.names.map((name) =>
          tool((_, { toolCallId }: ToolRuntime) => tools.result(toolCallId), {
            name,
            description: name,
            schema: { type: 'object' },
          }),
        ),
        checkpointer: new MemorySaver(),
        middleware: [
          summarizationMiddleware({
            model: new Model(model, 'summary'),
            trigger: { tokens: Math.round(model.window * 0.8) },
            keep: { messages: 20 },
            ...(!trimmed && { trimTokensToSummarize: model.window - model.maxOutput }),
          }),
        ],
      })
      let earlier = history
      return {
        async turn(content) {
          const messages = [...earlier, { role: 'user', content }].map((message) => ({ ...message }))
          earlier = []
          await agent.invoke({ messages }, { configurable: { thread_id: 'bench' }, recursionLimit: 10_000 })
        },
        close: async () => {},
      }
    },
  }
}

export const langChain = agentWith({ trimmed: true })
/** By default its summarizer sees only the last 4,000 tokens. */
export const untrimmed = agentWith({ trimmed: false })
