import { inForce, type RequestContext } from '../context/request-context.ts'
import type { UserItem } from '../history/item.ts'
import type { Inspection } from '../protocol/context-views.ts'
import { toChatCompletions } from '../request/chat-completions.ts'
import type { RequestImage } from '../request/request.ts'
import { sketchOf } from './compactor.ts'
import { current } from './plan/candidate.ts'

/** The request that would be sent, after `next` if that is given. It stores nothing and calls no model. */
export async function inspect(
  context: RequestContext,
  next: Omit<UserItem, 'seq'> | undefined,
  imageUrl: (image: RequestImage) => string,
): Promise<Omit<Inspection, 'toolNames'>> {
  const asIs = sketchOf(context)
  if (next) asIs.compactor.checkFits(next)
  if (next) asIs.history.append(next)
  if (!context.autoCompact) asIs.compactor.updatePins()
  const withNext = asIs.compactor.context()
  const isFull = !context.autoCompact && !current(withNext).size.fits
  const { compactor, history } = isFull ? sketchOf({ ...withNext, autoCompact: true }) : asIs
  const { request, recalled } = await compactor.prepareRequest(new AbortController().signal)

  const { head } = inForce(history)
  const { tokens, parts, maxOutputTokens } = request
  const carried = request.messages.map(({ itemIds }) => itemIds.filter((id) => id !== next?.id))
  return {
    messages: toChatCompletions(request, imageUrl),
    itemIds: request.system ? [[], ...carried] : carried,
    afterCut: history.cut()?.id !== context.history.cut()?.id,
    folded: head?.folded ?? [],
    tokens,
    parts,
    maxOutputTokens,
    recalled,
    provisional: isFull || (head !== undefined && !context.history.checkpoint(head.id)),
  }
}
