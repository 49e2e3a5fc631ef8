import type { MessageDraft } from '../history/item.ts'
import { at } from '../messages/malformed.ts'
import type { ReadContext } from './read-context.ts'

export interface MessageTree {
  /** A parent comes before its children, and siblings are oldest first. A first message has the parent -1. */
  nodes: { parent: number; message: MessageDraft }[]
  /** The last message of the branch on show. */
  shown: number
}

export interface ImportedChat extends MessageTree {
  kind: 'chat'
  /** The vendor's own id for it, by which a later export is recognised. */
  sourceId?: string
  title: string
  createdAt?: string
  updatedAt?: string
  archived?: boolean
  systemPrompt?: string
}

export function sourceIdOf(program: string, id: unknown): string | undefined {
  return typeof id === 'string' && id ? `${program}:${id}` : undefined
}

export interface Linked {
  id: string
  parentId: string
}

/**
 * Follows a vendor's parent links. An entry can become any number of messages; the children of one that becomes none
 * move up. Without a `shownId` that exists, the branch with the last entry is shown.
 */
export function buildTree<Entry extends Linked>(
  entries: readonly Entry[],
  shownId: string,
  context: ReadContext,
  toMessages: (entry: Entry, previous: MessageDraft | undefined) => MessageDraft[],
): MessageTree {
  const children = new Map<string, Entry[]>()
  for (const entry of entries) children.set(entry.id, [])
  const roots: Entry[] = []
  for (const entry of entries) (children.get(entry.parentId) ?? roots).push(entry)

  const nodes: MessageTree['nodes'] = []
  const ends = new Map<string, number>()
  const waiting = roots.toReversed()
  for (let entry; (entry = waiting.pop());) {
    if (ends.has(entry.id)) continue
    let parent = ends.get(entry.parentId) ?? -1
    try {
      for (const message of toMessages(entry, nodes[parent]?.message)) {
        parent = nodes.push({ parent, message }) - 1
      }
    } catch (error) {
      throw at(`message ${entry.id}`, error)
    }
    ends.set(entry.id, parent)
    for (const child of children.get(entry.id)!.toReversed()) waiting.push(child)
  }
  context.skip('messages with broken links', entries.length - ends.size)

  let shown = ends.get(shownId) ?? ends.get(entries.at(-1)?.id ?? '') ?? -1
  // A branch is shown to its end.
  const newestChild = new Map(nodes.map((node, index) => [node.parent, index]))
  while (newestChild.has(shown)) shown = newestChild.get(shown)!
  return { nodes, shown }
}

/** Reading a branch costs a step for each fork above it. */
const DEEP_FORKS = 64

/**
 * Says of each node whether it continues its parent's branch, or starts one. The oldest sibling continues, which
 * keeps them in order; below many forks the one with most descendants does, which keeps the tree shallow.
 */
export function continuations({ nodes }: MessageTree): boolean[] {
  const sizes = nodes.map(() => 1)
  const oldest: number[] = nodes.map(() => -1)
  const largest = [...oldest]
  for (let index = nodes.length - 1; index >= 0; index--) {
    const { parent } = nodes[index]!
    if (parent < 0) continue
    sizes[parent]! += sizes[index]!
    oldest[parent] = index
    if (sizes[index]! >= (sizes[largest[parent]!] ?? 0)) largest[parent] = index
  }
  const depths: number[] = []
  return nodes.map(({ parent }, index) => {
    const depth = depths[parent] ?? 0
    const continues = (depth < DEEP_FORKS ? oldest : largest)[parent] === index
    depths.push(continues ? depth : depth + 1)
    return continues
  })
}
