import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export interface PlainMessage {
  role: 'user' | 'assistant'
  content: string
}

/** About 100 tokens of English. */
export const MESSAGE_LENGTH = 450

export function messagesIn<Message>(file: string): Message[] {
  return (JSON.parse(readFileSync(file, 'utf8')) as { messages: Message[] }).messages
}

/** Real text: the BEAM and LoCoMo conversations end to end, starting again when they run out. */
export class Corpus {
  readonly #text: string
  #at: number

  /** `start` is the share of the text to pass over, so that two readers say different things. */
  constructor(data: string, start = 0) {
    const files = ['beam', 'locomo'].flatMap((set) =>
      readdirSync(join(data, set)).map((name) => join(data, set, name)),
    )
    this.#text = files
      .flatMap((file) => messagesIn<PlainMessage>(file).map((message) => message.content))
      .join('\n\n')
    this.#at = Math.floor(this.#text.length * start)
  }

  /** The next whole words, about `length` characters of them. */
  take(length = MESSAGE_LENGTH): string {
    if (this.#at + length * 2 > this.#text.length) this.#at = 0
    const from = this.#at
    this.#at = this.#text.indexOf(' ', from + length) + 1
    // A copy, as a message from a file or a socket would be, and not a view of the corpus.
    return Buffer.from(this.#text.slice(from, this.#at).trim()).toString() || 'Go on.'
  }

  history(messages: number, length = MESSAGE_LENGTH): PlainMessage[] {
    return Array.from({ length: messages }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: this.take(length),
    }))
  }
}
