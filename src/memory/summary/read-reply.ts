import type { FoldSource } from '../../context/summarizer.ts'
import type { ProposedPins } from '../../history/pin.ts'
import { bodyOf } from '../../history/item.ts'
import { wordsOf } from '../../text/terms.ts'
import { faultOf, type Rejection } from './judge-reply.ts'
import { splitReasoning } from './reasoning.ts'
import { recordsOf } from './records.ts'
import { sectionsOf, summaryOf, withStateAsRecords } from './sections.ts'

export type FoldReply =
  /** `summary` is the whole new summary, before the bound. */
  { kind: 'accepted'; summary: string; proposed: ProposedPins } | { kind: 'rejected'; reason: Rejection }

const PROPOSAL = /^[\s*-]*(RULE|REVOKED)\**:\**\s*["“「]?(.*?)["”」]?\s*$/u

/** Checks a writer's reply against its source, and adds it to the earlier records (F8). A trusted one replaces them. */
export function readFoldReply(reply: string, source: FoldSource, trusted: boolean): FoldReply {
  const { text, proposed } = withoutProposals(splitReasoning(reply).answer)
  if (!text) return { kind: 'rejected', reason: 'empty' }
  if (trusted) return { kind: 'accepted', summary: text, proposed }

  const { records, state } = sectionsOf(text)
  const earlier = state
    ? sectionsOf(source.previousSummary).records
    : withStateAsRecords(source.previousSummary)
  const added = newRecords(records, earlier)
  const reason = faultOf(summaryOf({ records: added, state }), source.messages.map(bodyOf))
  if (reason) return { kind: 'rejected', reason }
  const summary = summaryOf({ records: [earlier, added].filter(Boolean).join('\n'), state })
  return { kind: 'accepted', summary, proposed }
}

function withoutProposals(reply: string): { text: string; proposed: ProposedPins } {
  const lines: string[] = []
  const rules: string[] = []
  const revoked: string[] = []
  for (const line of reply.split('\n')) {
    const [, kind, quote = ''] = (line.length < 2000 && PROPOSAL.exec(line)) || []
    if (!kind) lines.push(line)
    else (kind === 'RULE' ? rules : revoked).push(quote)
  }
  return { text: lines.join('\n').trim(), proposed: { rules, revoked } }
}

/** Models repeat earlier records though told not to. */
function newRecords(records: string, earlier: string): string {
  const keyOf = (record: string): string => wordsOf(record).join(' ')
  const known = new Set(recordsOf(earlier).map(keyOf))
  return recordsOf(records)
    .filter((record) => !known.has(keyOf(record)))
    .join('\n')
}
