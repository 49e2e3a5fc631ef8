import type { FoldSource } from '../../context/summarizer.ts'
import type { ProposedPins } from '../../history/pin.ts'
import { wordsOf } from '../../text/terms.ts'
import { addsNothing, faultOfSummary, type Rejection } from './judge-reply.ts'
import { splitReasoning } from './reasoning.ts'
import { DATED, recordsOf } from './records.ts'
import { type Sections, sectionsOf, summaryOf, withStateAsRecords } from './sections.ts'

export type FoldReply =
  /** `summary` is the whole new summary, before the bound. */
  { kind: 'accepted'; summary: string; proposed: ProposedPins } | { kind: 'rejected'; reason: Rejection }

const PROPOSAL = /^[\s*-]*(RULE|REVOKED)\**:\**\s*["“「]?(.*?)["”」]?\s*$/u

/** Checks a writer's reply against its source, and adds it to the earlier records (F8). A trusted one replaces them. */
export function readFoldReply(reply: string, source: FoldSource, trusted: boolean): FoldReply {
  const { text, proposed } = withoutProposals(splitReasoning(reply).answer)
  if (!text) return { kind: 'rejected', reason: 'empty' }
  if (trusted) return { kind: 'accepted', summary: text, proposed }

  const { previousSummary, messages } = source
  const { records, state } = sectionsOfReply(text)
  const news = { records: without(records, previousSummary), state: without(state, previousSummary) }
  if (news.records || news.state) {
    const reason = faultOfSummary(`${news.records}\n${news.state}`.trim(), messages, state !== '')
    if (reason) return { kind: 'rejected', reason }
  } else if (!addsNothing(messages, previousSummary)) return { kind: 'rejected', reason: 'unrelated' }

  const earlier = state ? sectionsOf(previousSummary).records : withStateAsRecords(previousSummary)
  const merged = { records: [earlier, news.records].filter(Boolean).join('\n'), state }
  return { kind: 'accepted', summary: summaryOf(merged), proposed }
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

/** A dated line is a record wherever it stands. Left in the state, it would be gone after the next fold. */
function sectionsOfReply(text: string): Sections {
  const { records, state } = sectionsOf(text)
  const { dated = [], other = [] } = Object.groupBy(recordsOf(state), (line) =>
    DATED.test(line) ? 'dated' : 'other',
  )
  return { records: [records, ...dated].join('\n'), state: other.join('\n') }
}

/** The lines that an earlier summary does not have. Models repeat those though told not to. */
function without(lines: string, earlier: string): string {
  const keyOf = (line: string): string => wordsOf(line).join(' ')
  const known = new Set(recordsOf(earlier).map(keyOf).filter(Boolean))
  return lines
    .split('\n')
    .filter((line) => !known.has(keyOf(line)))
    .join('\n')
    .trim()
}
