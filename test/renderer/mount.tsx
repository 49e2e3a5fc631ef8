import { act, render } from '@testing-library/react'
import { ChatProvider } from 'pleat-chat/react'
import { createChatStore } from 'pleat-chat/store'
import { StrictMode } from 'react'
import { createRemote, settle } from './remote.ts'

/** Renders components over a store whose far end the test controls. `prepare` sets that end up first. */
export async function mount(
  children,
  lengths: Record<string, number> = { main: 2 },
  props = {},
  prepare = (_remote: ReturnType<typeof createRemote>) => {},
) {
  const remote = createRemote(lengths)
  prepare(remote)
  const store = createChatStore(remote.channel, { batchMs: 0 })
  const page = (shown) => (
    <StrictMode>
      <ChatProvider store={store} {...props}>
        {shown}
      </ChatProvider>
    </StrictMode>
  )
  const { container, rerender } = render(page(children))
  await act(settle)
  const emit = (id, event) => act(async () => remote.emit(id, event))
  const setContext = (changes) =>
    emit('main', { type: 'state', state: { context: { ...remote.threads.main.state.context, ...changes } } })
  async function show(shown) {
    rerender(page(shown))
    await act(settle)
  }
  return { remote, store, container, emit, setContext, show }
}

// jsdom has no layout and no modal dialogs.
Element.prototype.scrollIntoView = () => {}
HTMLDialogElement.prototype.showModal = function () {
  this.open = true
}
HTMLDialogElement.prototype.close = () => {}
globalThis.ResizeObserver = class {
  observe() {}
  unobserve() {}
  disconnect() {}
}
