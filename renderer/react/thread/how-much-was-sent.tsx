import type { ReactNode } from 'react'
import type { Shortened } from '../../../src/protocol/context-views.ts'
import type { ItemView } from '../../store/index.ts'
import { countOf, formatNumber } from '../wording.ts'

function describe({ attachment, sent, length }: Shortened, item: ItemView): string {
  const file = item.role === 'user' && attachment !== undefined ? item.attachments?.[attachment] : undefined
  const name = file?.name ?? 'this result'
  if (length === 0) return `The model does not get ${name}.`
  return `The model gets ${formatNumber(sent)} of ${countOf(length, 'character')} of ${name}.`
}

/** One line for each attachment or result of the item that is cut down (C5). */
export function HowMuchWasSent({ item, shortened }: { item: ItemView; shortened: Shortened[] }): ReactNode {
  return shortened
    .filter(({ itemId }) => itemId === item.id)
    .map((part) => (
      <p key={part.attachment ?? 'result'} className="pleat-quiet pleat-shortened">
        {describe(part, item)}
      </p>
    ))
}
