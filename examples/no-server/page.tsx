import 'pleat-chat/styles.css'
import { createHostService, estimateTokens } from 'pleat-chat'
import { ChatProvider, CompactButton, Composer, ContextMeter, Inspector, Thread } from 'pleat-chat/react'
import { createChannelPair, createChatStore } from 'pleat-chat/store'
import { createRoot } from 'react-dom/client'

const { VITE_BASE_URL, VITE_MODEL: model, VITE_WINDOW = 4096 } = import.meta.env

async function complete(messages: object[], max_tokens: number, signal: AbortSignal) {
  const headers = { 'content-type': 'application/json' }
  const body = JSON.stringify({ model, messages, max_tokens })
  const response = await fetch(`${VITE_BASE_URL}/chat/completions`, { method: 'POST', headers, body, signal })
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status })
  const { choices, usage } = await response.json()
  const text: string = choices[0].message.content
  return { text, cutOff: choices[0].finish_reason === 'length', inputTokens: usage?.prompt_tokens }
}

const messages: object[] = JSON.parse(localStorage.messages ?? '[]')
function append(role: string, content: string): object[] {
  localStorage.messages = JSON.stringify([...messages, { role, content }])
  messages.push({ role, content })
  return messages
}

const service = createHostService({
  format: 'chat-completions',
  window: Number(VITE_WINDOW),
  // With this, the page never downloads the tokenizer.
  countTokens: estimateTokens,
  load: () => ({ messages, state: localStorage.state && JSON.parse(localStorage.state) }),
  onState: (_id, state) => (localStorage.state = JSON.stringify(state)),
  summaryModel: ({ instructions, prompt, maxOutputTokens, signal }) =>
    complete([{ role: 'user', content: `${instructions}\n\n${prompt}` }], maxOutputTokens, signal),
  async onSend(id, text, { signal }) {
    const compactor = await service.compactor(id)
    for (let request = await compactor.prepare(append('user', text), { signal }); ;) {
      try {
        const reply = await complete(request.messages, request.maxOutputTokens, signal)
        request.finish(reply.inputTokens)
        append('assistant', reply.text)
        break
      } catch (error) {
        request = await request.retry(error)
      }
    }
    await compactor.update(messages)
  },
})
const channels = createChannelPair()
service.connect(channels.service)

createRoot(document.querySelector('main')!).render(
  <ChatProvider store={createChatStore(channels.client)}>
    <div style={{ display: 'flex', flexDirection: 'column', minWidth: 0 }}>
      <Thread conversationId="chat" />
      <Composer conversationId="chat">
        <ContextMeter conversationId="chat" /> <CompactButton conversationId="chat" />
      </Composer>
    </div>
    <Inspector conversationId="chat" />
  </ChatProvider>,
)
