import { json } from 'node:stream/consumers'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import * as ai from 'ai'
import { type CompactorState, createCompactor } from 'pleat-chat'
import type { Connect, ViteDevServer } from 'vite'

const { BASE_URL, MODEL, WINDOW = 4096 } = process.env
const model = createOpenAICompatible({ name: 'local', baseURL: BASE_URL!, includeUsage: true })(MODEL!)
const window = Number(WINDOW)
const options = { format: 'ai-sdk-ui', window, summaryModel: { languageModel: model, window } } as const
type Body = { messages: ai.UIMessage[]; state?: CompactorState; compact?: boolean }

// The route keeps nothing. The page sends its messages and Pleat's state, and gets the new state back.
async function answer({ messages, state, compact }: Body, signal: AbortSignal, to: ai.UIMessageStreamWriter) {
  const compactor = await createCompactor({ ...options, state })
  if (compact) await compactor.update(messages).then(() => compactor.compact({ signal }))
  else {
    const { maxOutputTokens, ...request } = await compactor.prepare(messages, { signal })
    const prompt = await ai.convertToModelMessages(request.messages)
    const reply = ai.streamText({ model, prompt, maxOutputTokens, abortSignal: signal })
    to.merge(ai.toUIMessageStream({ stream: reply.stream }))
    request.finish((await reply.usage).inputTokens)
  }
  to.write({ type: 'data-pleat', data: { ...compactor.status(), state: compactor.state() }, transient: true })
}

const route: Connect.SimpleHandleFunction = (request, response) => {
  const left = new AbortController()
  response.on('close', () => left.abort())
  const stream = ai.createUIMessageStream({
    execute: async ({ writer }) => answer((await json(request)) as Body, left.signal, writer),
    onError: (error) => (error as Error).message,
  })
  void ai.pipeUIMessageStreamToResponse({ response, stream })
}

const configureServer = (server: ViteDevServer) => void server.middlewares.use('/api/chat', route)
export default { plugins: [{ name: 'route', configureServer }] }
