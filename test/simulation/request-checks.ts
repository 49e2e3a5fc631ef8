import type { ScriptedRequest } from 'pleat-chat/testing'
import { inForce } from '../../src/context/request-context.ts'
import { bodyOf, type Item } from '../../src/history/item.ts'
import { marksIn, RULE, WITHDRAWAL } from './actors.ts'
import type { World } from './world.ts'

const isCopy = (item: Item) => item.role === 'tool' && item.toolName === 'search_history'

/** What a chat request may hold, judged from the stored items alone. */
export function* faultsOfRequest(world: World, id: string, { texts }: ScriptedRequest) {
  const { history, conversation } = world.files.thread(id)
  const items = history.read(0, history.length)
  const sent = texts.join('\n')

  for (const pin of inForce(history).pins)
    if (!pin.suspended && !sent.includes(pin.text)) yield 'R7: a pin was altered'
  if (/[‹›]|&lt;|\\u003c/.test(sent)) yield 'R7: quoted text was escaped'

  const readable = [id]
  for (
    let link = conversation.continuedFrom;
    link;
    link = world.files.tables.conversations.find(link.conversationId)?.continuedFrom
  )
    readable.push(link.conversationId)
  for (const other of world.conversations)
    if (conversation.projectId && world.files.thread(other).conversation.projectId === conversation.projectId)
      readable.push(other)
  const others = readable.slice(1).filter((other) => other !== id)
  const allowed = new Set(
    [...items, ...others.flatMap((other) => world.files.allItems(other))].flatMap((item) =>
      isCopy(item) ? [] : marksIn(bodyOf(item)),
    ),
  )
  for (const mark of marksIn(sent))
    if (!allowed.has(mark)) yield `J1, H5: ${mark} is from no message that this conversation may read`

  const last = items.findLast(
    (item) => item.role === 'user' && (item.text.includes(RULE) || item.text.includes(WITHDRAWAL)),
  )
  const quoted = sent.match(/<(pinned|recalled)(-\d+)?>\n[^]*?\n<\/\1\2>/g)?.join() ?? ''
  if (
    others.length === 0 &&
    last?.text.includes(WITHDRAWAL) &&
    quoted.includes(RULE) &&
    !sent.includes(WITHDRAWAL)
  )
    yield 'P3: a rule is sent without its withdrawal'
}

/** M6: the stored summaries that repeat another's sources, parent and terms. */
export function repeatedSummaries({ files }: World) {
  return files.tables.db.value<number>(`SELECT count(*) FROM (
    SELECT 1 FROM checkpoints WHERE data ->> '$.provenance.author' = 'model' AND data ->> '$.messageCount' > 0
    GROUP BY previous_id, branch_id, data -> '$.sources', data -> '$.provenance.focus', data -> '$.provenance.model',
      data -> '$.provenance.bound.budget'
    HAVING count(DISTINCT data ->> '$.summary') > 1)`)!
}
