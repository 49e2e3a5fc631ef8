import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, type ModelMessage } from 'ai'
import { createPrepareStep, PleatError, type CompactorState } from 'pleat-chat'

const { BASE_URL, MODEL, WINDOW = 4096 } = process.env
const model = createOpenAICompatible({ name: 'local', baseURL: BASE_URL! })(MODEL!)

// The app's own storage: all its messages, and beside them Pleat's state.
const file = new URL('chat.json', import.meta.url)
const chat: { messages: ModelMessage[]; state?: CompactorState } = existsSync(file)
  ? JSON.parse(readFileSync(file, 'utf8'))
  : { messages: [] }
const save = (): void => writeFileSync(file, JSON.stringify(chat))

const prepareStep = createPrepareStep({
  window: Number(WINDOW),
  state: chat.state,
  onState: (state) => (chat.state = state),
})

for await (const line of createInterface(process.stdin)) {
  const messages: ModelMessage[] = [...chat.messages, { role: 'user', content: line }]
  try {
    const { text, responseMessages } = await generateText({ model, messages, prepareStep })
    console.log(text)
    chat.messages = [...messages, ...responseMessages]
    save()
  } catch (error) {
    if (!(error instanceof PleatError)) throw error
    console.error(`${error.failure.code}: ${error.message}`)
  }
}

await prepareStep.settled()
save()
