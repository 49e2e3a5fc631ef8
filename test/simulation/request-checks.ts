import type { ScriptedRequest } from 'pleat-chat/testing'
import type { Continuation, StoredConversation } from '../../main/storage/conversations.ts'
import { inForce } from '../../src/context/request-context.ts'
import { bodyOf, type Item } from '../../src/history/item.ts'
import { marksIn, RULE, WITHDRAWAL } from './actors.ts'
import type { World } from './world.ts'

const isCopy = (item: Item) => item.role === 'tool' && item.toolName === 'search_history'

/** A title is made of a message's words, but does not quote it. */
export const withoutTitles = (text: string) => text.replace(/conversation "[^"]*"/g, '')

/** What a chat request may hold, judged from the stored items alone. */
export function* faultsOfRequest(world: World, id: string, { texts, prompt }: ScriptedRequest) {
  const { history, conversation } = world.files.thread(id)
  const items = history.read(0, history.length)
  const sent = texts.join('\n')

  for (const pin of inForce(history).pins)
    if (!pin.suspended && !sent.includes(pin.text)) yield 'R7: a pin was altered'
  if (/[‹›]|&lt;|\\u003c/.test(sent)) yield 'R7: quoted text was escaped'

  const others = readBy(world, conversation)
  const allowed = new Set(
    [...items, ...others.flatMap((other) => world.files.allItems(other.conversationId))].flatMap((item) =>
      isCopy(item) ? [] : marksIn(bodyOf(item)),
    ),
  )
  for (const mark of marksIn(sent))
    if (!allowed.has(mark)) yield `J1, H5: ${mark} is from no message that this conversation may read`

  // A rule may be quoted from any conversation that is read, and needs no withdrawal if it still stands in one.
  const lastWords = [
    items,
    ...others.map(({ branchId, end }) => world.files.tables.branches.history(branchId).read(0, end)),
  ].flatMap(
    (thread) =>
      thread.findLast(
        ({ role, text }) => role === 'user' && (text.includes(RULE) || text.includes(WITHDRAWAL)),
      ) ?? [],
  )
  // A stored search result cannot hold what another conversation said after it.
  const current = texts.filter((_, at) => others.length === 0 || prompt[at]!.role !== 'tool').join('\n')
  const quoted = current.match(/<(pinned|recalled)(-\d+)?>\n[^]*?\n<\/\1\2>/g)?.join() ?? ''
  const isWithdrawn = lastWords.every(({ text }) => text.includes(WITHDRAWAL))
  if (isWithdrawn && withoutTitles(quoted).includes(RULE) && !sent.includes(WITHDRAWAL))
    yield 'P3: a rule is sent without its withdrawal'
}

/** The stretches of other conversations that this one may draw on. */
function readBy({ files, conversations }: World, { id, projectId, continuedFrom }: StoredConversation) {
  const stretches: Continuation[] = []
  for (let link = continuedFrom; link;) {
    const source = files.tables.conversations.find(link.conversationId)
    if (source) stretches.push(link)
    link = source?.continuedFrom
  }
  for (const conversationId of conversations) {
    const { conversation, history } = files.thread(conversationId)
    if (projectId && conversation.projectId === projectId && conversationId !== id && !conversation.side)
      stretches.push({ conversationId, branchId: history.branchId, end: history.length })
  }
  return stretches
}

/** M6: the stored summaries that repeat another's sources, parent and terms. */
export function repeatedSummaries({ files }: World) {
  return files.tables.db.value<number>(`SELECT count(*) FROM (
    SELECT 1 FROM checkpoints WHERE data ->> '$.provenance.author' = 'model' AND data ->> '$.messageCount' > 0
    GROUP BY previous_id, branch_id, data -> '$.sources', data -> '$.provenance.focus', data -> '$.provenance.model',
      data -> '$.provenance.bound.budget'
    HAVING count(DISTINCT data ->> '$.summary') > 1)`)!
}
