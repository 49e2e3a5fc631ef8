/** For a text that starts with these bytes: UTF-16 if its byte-order mark says so, and else UTF-8. It throws at bad bytes. */
export function decoderFor(start: Buffer): InstanceType<typeof TextDecoder> {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[start.toString('hex', 0, 2)]
  return new TextDecoder(encoding ?? 'utf-8', { fatal: true })
}
