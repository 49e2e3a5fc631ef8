import { fieldsOf, textOf } from './fields.ts'

/** A file in an outside message. */
export interface HostFile {
  name: string
  mediaType: string
  /** Absent when the message only refers to the file, by URL or by a provider's id. */
  content?: { base64: string } | { bytes: Uint8Array } | { text: string }
}

const DATA_URL = /^data:([^;,]*)[^,]*?(;base64)?,/i
const OTHER_URL = /^[a-z][a-z\d+.-]{0,30}:/i

/** `data` is bytes, base64, a URL, or one of those tagged as the AI SDK does. */
export function hostFile(name: unknown, mediaType: unknown, data: unknown): HostFile {
  const tagged = fieldsOf(data)
  const given = tagged.type === 'data' ? tagged.data : tagged.type === 'url' ? tagged.url : data
  const spelled = given instanceof URL ? given.href : textOf(given)
  const header = DATA_URL.exec(spelled.slice(0, 300))
  const type = (header?.[1] || textOf(mediaType) || 'application/octet-stream').toLowerCase()
  const file = { name: textOf(name) || (type.startsWith('image') ? 'image' : 'file'), mediaType: type }

  if (tagged.type === 'text') return { ...file, content: { text: textOf(tagged.text) } }
  if (given instanceof Uint8Array) return { ...file, content: { bytes: given } }
  if (given instanceof ArrayBuffer) return { ...file, content: { bytes: new Uint8Array(given) } }
  if (!header) return spelled && !OTHER_URL.test(spelled) ? { ...file, content: { base64: spelled } } : file
  const body = spelled.slice(header[0].length)
  return { ...file, content: header[2] ? { base64: body } : { text: unescaped(body) } }
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
