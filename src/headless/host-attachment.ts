import { imageSize } from 'image-size'
import type { Attachment } from '../history/item.ts'
import type { HostFile } from '../messages/host-file.ts'

/** For an image whose size cannot be read: a typical full-size one. */
const ASSUMED_SIDE = 1092
/** Enough for the header of an image, with its metadata. */
const HEADER_BYTES = 300_000

// Guesses err low. Usage and refusals correct a low one, but a high one would set aside a file that fits.
const UNSEEN_FILE_TOKENS = 1500
const LEAST_FILE_TOKENS = 250
const TOKENS_PER_PAGE = 800
const BYTES_PER_TOKEN = { media: 500, other: 100 }

const UNREAD = '(The model was given this file as it is. Its content is not kept here.)'

/** A host's file as Pleat sees it. One that is neither an image nor text has a guess of its size in `tokens`. */
export function toAttachment({ name, mediaType, content }: HostFile, id: string): Attachment {
  const file = { id, name, mediaType, bytes: sizeOf(content) }
  const guessed = (tokens: number): Attachment => ({
    ...file,
    kind: 'text',
    text: UNREAD,
    tokens: Math.ceil(Math.max(LEAST_FILE_TOKENS, tokens)),
  })
  if (content && 'text' in content) return { ...file, kind: 'text', text: content.text }
  if (mediaType.startsWith('image'))
    return { ...file, kind: 'image', ...sidesOf(bytesOf(content, HEADER_BYTES)) }
  if (!content) return guessed(UNSEEN_FILE_TOKENS)
  if (/^(?:audio|video)/.test(mediaType)) return guessed(file.bytes / BYTES_PER_TOKEN.media)

  const text = new TextDecoder().decode(bytesOf(content))
  const isPdf = text.startsWith('%PDF-')
  const isText = mediaType.startsWith('text') || !(isPdf || text.includes('\0') || text.includes('\uFFFD'))
  if (text && isText) return { ...file, kind: 'text', text }
  const pages = isPdf ? text.match(/\/Type\s?\/Page\b/g)?.length : undefined
  return guessed(pages ? pages * TOKENS_PER_PAGE : file.bytes / BYTES_PER_TOKEN.other)
}

function sizeOf(content: HostFile['content']): number {
  if (!content) return 0
  if ('base64' in content) return Math.floor(content.base64.length * 0.75)
  return 'bytes' in content ? content.bytes.length : content.text.length
}

/** Empty if there are none to be had. Whether the file is valid is for the provider to say. */
function bytesOf(content: HostFile['content'], limit = Infinity): Uint8Array {
  if (content && 'bytes' in content) return content.bytes
  try {
    const binary = content && 'base64' in content ? atob(content.base64.slice(0, (limit / 3) * 4)) : ''
    const bytes = new Uint8Array(binary.length)
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
    return bytes
  } catch {
    return new Uint8Array()
  }
}

function sidesOf(bytes: Uint8Array): { width: number; height: number } {
  try {
    const { width, height } = imageSize(bytes)
    return { width, height }
  } catch {
    return { width: ASSUMED_SIDE, height: ASSUMED_SIDE }
  }
}
