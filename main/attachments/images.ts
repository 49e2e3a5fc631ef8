import { randomUUID } from 'node:crypto'
import { imageSize } from 'image-size'
import type { Attachment } from '../../src/history/item.ts'

/** The kinds that providers accept, by how their files start. */
const SIGNATURES: [mediaType: string, start: RegExp][] = [
  ['image/png', /^\x89PNG/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
]

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12)
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0]
}

/** Undefined unless the bytes are an image of an accepted kind whose size can be read. */
export function describeImage(name: string, bytes: Buffer): Attachment | undefined {
  const mediaType = imageTypeOf(bytes)
  if (!mediaType) return undefined
  try {
    const { width, height } = imageSize(bytes)
    if (!(width > 0 && height > 0)) return undefined
    return { id: randomUUID(), kind: 'image', name, mediaType, bytes: bytes.length, width, height }
  } catch {
    return undefined
  }
}
