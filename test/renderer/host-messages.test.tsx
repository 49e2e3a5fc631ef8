// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react'
import { userEvent } from '@testing-library/user-event'
import { createHostService } from 'pleat-chat'
import { ChatProvider, CompactButton, Composer, ContextMeter, Inspector } from 'pleat-chat/react'
import { createChannelPair, createChatStore } from 'pleat-chat/store'
import { afterEach, expect, onTestFinished, test } from 'vitest'
import { Row } from '../../renderer/react/thread/row.tsx'
import './mount.tsx'

afterEach(cleanup)

test("over a host's own messages the meter, Compact and the inspector work, and no button is dead", async () => {
  const messages = Array.from({ length: 60 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: `Locker${at} has the code ZX-${1000 + at}. ${'We went over it all once more. '.repeat(6)}`,
  }))
  const service = createHostService({
    format: 'chat-completions',
    window: 8192,
    load: () => ({ messages }),
    onSend() {},
  })
  const channels = createChannelPair()
  service.connect(channels.service)
  const store = createChatStore(channels.client)
  onTestFinished(() => store.dispose())
  render(
    <ChatProvider store={store} onOpenSide={() => {}}>
      {[0, 1].map((seq) => (
        <Row key={seq} conversationId="chat" seq={seq} index={seq} current={false} />
      ))}
      <Composer conversationId="chat">
        <ContextMeter conversationId="chat" />
        <CompactButton conversationId="chat" />
      </Composer>
      <Inspector conversationId="chat" />
    </ChatProvider>,
  )
  const patiently = { timeout: 20_000 }
  await screen.findByText('Exact request: 60 messages', {}, patiently)
  const used = () => Number(screen.getByRole('meter').getAttribute('aria-valuenow'))
  const before = used()
  await userEvent.click(screen.getByRole('button', { name: 'Compact' }))
  await userEvent.click(screen.getByRole('tab', { name: 'Summary' }))
  await screen.findByRole('button', { name: 'Edit summary' }, patiently)
  expect(used()).toBeLessThan(before)
  expect(screen.queryByRole('switch')).toBeNull()
  expect(
    screen.queryAllByRole('button', {
      name: /^(Edit|Regenerate|Delete|Attach files|Start a side conversation)$/,
    }),
  ).toEqual([])
})
