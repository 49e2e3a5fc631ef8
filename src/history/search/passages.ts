import { bodyOf, type Item, sliceOfBody } from '../item.ts'
import type { Range } from '../ranges.ts'

const PASSAGE_TOKENS = 160
/** Up to this many passages' worth stays in one piece. A person's message is rarely of use in part. */
const WHOLE = { typed: 3, other: 1.5 }
const MOST_PER_SECTION = 2 ** 14
const BREAKS = ['\n\n', '\n', '. ', '。', '? ', '! ', '，', ', ', ' ']

/** An item cut into passages. Any one of them is found in constant time, however long the item is. */
export interface Passages {
  /** Of its body, which is never joined: that would copy a large attachment. */
  length: number
  count: number
  /** Passages from this one on belong to attachments. */
  firstAttached: number
  tokensPerCharacter: number
  at: (part: number) => Range
}

export function passagesOf(item: Item): Passages {
  const { length } = bodyOf(item)
  const tokensPerCharacter = Math.min(1, Math.max(1 / 6, item.tokens / (length || 1)))
  const split = item.role === 'user' ? item.text.length : length
  const countIn = (characters: number, whole: number): number => {
    const worth = (characters * tokensPerCharacter) / PASSAGE_TOKENS
    return worth <= whole ? Math.min(1, characters) : Math.min(MOST_PER_SECTION, Math.round(worth))
  }
  const own = countIn(split, item.role === 'user' ? WHOLE.typed : WHOLE.other)
  const attached = countIn(length - split, WHOLE.other)
  const edge = (part: number): number =>
    part <= own ? edgeOf(item, 0, split, part, own) : edgeOf(item, split, length, part - own, attached)
  return {
    length,
    count: own + attached,
    firstAttached: own,
    tokensPerCharacter,
    at: (part) => ({ from: edge(part), to: edge(part + 1) }),
  }
}

/** Where piece `index` of `count` even pieces starts, moved back to the best break nearby. */
function edgeOf(item: Item, from: number, to: number, index: number, count: number): number {
  if (index === 0) return from
  if (index >= count) return to
  const step = (to - from) / count
  const even = from + Math.round(index * step)
  const start = even - Math.floor(step / 3)
  const nearby = sliceOfBody(item, start, even)
  for (const mark of BREAKS) {
    const at = nearby.lastIndexOf(mark)
    if (at >= 0) return start + at + mark.length
  }
  return /\p{Cs}$/u.test(nearby) ? even - 1 : even
}
