/** A short, stable stand-in for a text: two FNV-1a style lanes. It tells texts apart and protects nothing. */
export function fingerprint(text: string): string {
  let low = 0x811c9dc5
  let high = text.length
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    low = Math.imul(low ^ code, 0x01000193)
    high = Math.imul((high ^ code) + (high >>> 15), 0x2c1b3c6d)
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36)
}
