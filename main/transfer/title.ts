import { stripVTControlCharacters } from 'node:util'

/** Text from a file as a title: one line, safe to print in a terminal. */
export function asTitle(text: string, length = 200): string {
  const line = stripVTControlCharacters(text.trimStart().slice(0, length * 4))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…` : line
}
