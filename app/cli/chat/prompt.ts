import { EventEmitter, on } from 'node:events'
import { createInterface } from 'node:readline/promises'

const MARK_PASTES = '\x1b[?2004h'
const STOP_MARKING_PASTES = '\x1b[?2004l'

export interface Prompt {
  /** Each message as it is entered, until Ctrl+D or `close`. */
  messages(): AsyncIterable<string>
  /** Takes only what is typed after the question, never a message that was typed ahead. */
  ask(question: string, signal: AbortSignal): Promise<string>
  close(): void
}

/** A line editor with history, in which pasted lines stay one message. */
export function openPrompt(onInterrupt: () => void): Prompt {
  const { stdin, stderr } = process
  const editor = createInterface({ input: stdin, output: stderr, prompt: '> ', historySize: 200 })
  const entered = new EventEmitter()
  const queue = on(entered, 'message', { close: ['end'] })
  const lines: string[] = []
  let pasting = false
  let open = true

  stdin.on('keypress', (_text, key?: { name?: string }) => {
    if (key?.name?.startsWith('paste-')) pasting = key.name === 'paste-start'
  })
  editor.on('line', (line) => {
    lines.push(line)
    if (!pasting) entered.emit('message', lines.splice(0).join('\n'))
  })
  editor.on('SIGINT', onInterrupt)
  editor.once('close', () => {
    open = false
    stderr.write('\n')
    entered.emit('end')
  })
  if (stderr.isTTY) {
    stderr.write(MARK_PASTES)
    process.once('exit', () => stderr.write(STOP_MARKING_PASTES))
  }

  return {
    async *messages() {
      editor.prompt()
      for await (const [message] of queue) {
        yield message as string
        if (open) editor.prompt(true)
      }
    },
    ask(question, signal) {
      // Half-typed text would become the start of the answer.
      editor.write(null, { ctrl: true, name: 'u' })
      const closed = new Promise<string>((resolve) => editor.once('close', () => resolve('')))
      return Promise.race([editor.question(question, { signal }), closed])
    },
    close: () => editor.close(),
  }
}
