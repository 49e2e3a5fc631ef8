import type { Attachment, MessageDraft } from '../history/item.ts'

/** Counts the tokens of a text. It need not match the model exactly: reported usage corrects it. */
export type TokenCounter = (text: string) => number

/** What a chat template adds around each message, tool call or file. */
export const MESSAGE_OVERHEAD = 4
const CALL_OVERHEAD = 12

// Byte-pair merging is quadratic in the length of an unbroken run, so text is counted in pieces.
const PIECE_LENGTH = 4096

let loading: Promise<TokenCounter> | undefined

/** The default counter, o200k. Its tables load on first use. */
export function loadTokenCounter(): Promise<TokenCounter> {
  loading ??= import('gpt-tokenizer/encoding/o200k_base').then(({ countTokens }) => {
    const asPlainText = { disallowedSpecial: new Set<string>() }
    return (text: string) => {
      let tokens = 0
      for (let at = 0; at < text.length; at += PIECE_LENGTH) {
        tokens += countTokens(text.slice(at, at + PIECE_LENGTH), asPlainText)
      }
      return tokens
    }
  })
  return loading
}

/** Providers cut an image into patches of about 28 pixels and scale the largest ones down. */
export function imageTokens(width: number, height: number): number {
  return Math.min(4800, Math.max(85, Math.ceil(width / 28) * Math.ceil(height / 28)))
}

function attachmentTokens(file: Attachment, count: TokenCounter): number {
  const content = file.kind === 'image' ? imageTokens(file.width, file.height) : count(file.text)
  return CALL_OVERHEAD + count(file.name) + content
}

/** The raw size of a message sent whole: what `Item.tokens` stores. */
export function countMessage(message: MessageDraft, count: TokenCounter): number {
  let tokens = MESSAGE_OVERHEAD + count(message.text)
  if (message.role === 'user') {
    for (const file of message.attachments ?? []) tokens += attachmentTokens(file, count)
  }
  if (message.role === 'assistant') {
    for (const call of message.toolCalls ?? []) tokens += CALL_OVERHEAD + count(call.name + call.arguments)
  }
  return tokens
}
