/** The first of each list, then the second of each, and so on. */
export function alternate<T>(lists: readonly (readonly T[])[]): T[] {
  const longest = Math.max(0, ...lists.map((list) => list.length))
  const merged: T[] = []
  for (let at = 0; at < longest; at++) for (const list of lists) merged.push(...list.slice(at, at + 1))
  return merged
}
