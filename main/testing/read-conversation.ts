import type { Archive, ArchivedBranch } from '../../src/formats/archive.ts'
import type { Item } from '../../src/history/item.ts'
import type { Checkpoint, Cut } from '../../src/history/records.ts'
import { PAGE_SIZE } from '../../src/limits.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { ItemView } from '../../src/protocol/views.ts'
import type { Service } from '../service/service.ts'

type Caller = Pick<Service, 'call'>

/** The branch on show, as an archive records it. */
export interface ShownBranch {
  items: Item[]
  /** The position of its first item that no earlier branch has. */
  fork: number
  cut?: Cut
  /** The checkpoints in force, oldest first. */
  chain: Checkpoint[]
  prepared?: Checkpoint
}

/** The whole thread as a page would show it, with what is still running. */
export async function readThread(service: Caller, conversationId: string): Promise<ItemView[]> {
  const items: ItemView[] = []
  for (let page = 0; items.length === page * PAGE_SIZE; page++)
    items.push(...(await service.call('loadPage', { conversationId, page })).items)
  return items
}

/** All the pieces of an export. */
export async function readExport(
  service: Caller,
  conversationId: string,
  format: CommandInput<'export'>['format'],
): Promise<string> {
  let text = ''
  let next: string | undefined
  do {
    const piece = await service.call('export', { conversationId, format, next })
    text += piece.text
    next = piece.next
  } while (next !== undefined)
  return text
}

export async function readArchive(service: Caller, conversationId: string): Promise<Archive> {
  return JSON.parse(await readExport(service, conversationId, 'archive')) as Archive
}

export function shownBranch({ conversations, branches }: Archive): ShownBranch {
  const itemsOf = ({ parent, fork, items }: ArchivedBranch): Item[] =>
    parent === null ? items : [...itemsOf(branches[parent]!).slice(0, fork), ...items]
  const checkpoints = new Map<string | undefined, Checkpoint>(
    branches.flatMap((branch) => branch.checkpoints).map((checkpoint) => [checkpoint.id, checkpoint]),
  )
  const shown = branches[conversations[0]!.shownBranch]!
  const cut = shown.cuts.at(-1)
  const chain: Checkpoint[] = []
  for (let link = checkpoints.get(cut?.headId); link; link = checkpoints.get(link.previousId))
    chain.unshift(link)
  return { items: itemsOf(shown), fork: shown.fork, cut, chain, prepared: checkpoints.get(shown.preparedId) }
}
