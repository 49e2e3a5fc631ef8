import { randomUUID } from 'node:crypto'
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
export async function describeImage(name: string, bytes: Buffer): Promise<Attachment | undefined> {
  const mediaType = imageTypeOf(bytes)
  if (!mediaType) return undefined
  const { imageSize } = await import('image-size')
  try {
    const { width, height } = imageSize(bytes)
    if (!(width > 0 && height > 0)) return undefined
    return { id: randomUUID(), kind: 'image', name, mediaType, bytes: bytes.length, width, height }
  } catch {
    return undefined
  }
}

export function dataUrlOf(mediaType: string, bytes: Uint8Array): string {
  return `data:${mediaType};base64,${base64Of(bytes)}`
}

export function base64Of(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64')
}
