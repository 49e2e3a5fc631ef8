import type { Service } from 'pleat-chat/main'

const PIECE_BYTES = 256 * 1024

/** Returns the upload's id. */
export async function upload(service: Service, content: string | Uint8Array) {
  const bytes = Buffer.from(content)
  const uploadId = crypto.randomUUID()
  for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES)
    await service.call('upload', {
      uploadId,
      offset,
      base64: bytes.toString('base64', offset, offset + PIECE_BYTES),
    })
  return uploadId
}

/** Returns the attachment's id. */
export async function attach(service: Service, name: string, content: string | Uint8Array) {
  return (await service.call('attach', { uploadId: await upload(service, content), name })).id
}
