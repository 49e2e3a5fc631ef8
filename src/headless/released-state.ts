// The state that version 0.1 of `createPrepareStep` saved. Its digests are of items as that version read them, so the
// reading below must never change.
import type { ModelMessage, ToolResultPart } from 'ai'
import type { Learned } from '../context/model-limits.ts'
import type { ProviderData } from '../history/item.ts'
import type { TurnRecall } from '../history/passage.ts'
import { clip, endOf, type Range } from '../history/ranges.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import { fingerprint } from '../text/fingerprint.ts'
import type { Records } from './state.ts'
import type { Origin } from './transcript.ts'

export interface ReleasedState {
  version: 1
  key: string
  checkpoints: { checkpoint: Checkpoint; digest: string }[]
  preparedId?: string
  cut?: Cut
  recall?: TurnRecall
  learned: Record<string, Learned>
}

/** `shift` is the number of leading system messages, which that version gave positions. */
export function migrateRecords(
  state: ReleasedState,
  messages: readonly ModelMessage[],
  origins: readonly Origin[],
  shift: number,
): Records {
  const ids = messages.flatMap(draftsOf).map((draft, seq) => `${seq}:${fingerprint(JSON.stringify(draft))}`)
  const moved = <Placed extends { seq: number; itemId: string }>(records: readonly Placed[]): Placed[] =>
    records
      .filter(({ seq, itemId }) => ids[seq] === itemId)
      .map((record) => ({ ...record, seq: record.seq - shift }))
  const movedRanges = (ranges: readonly Range[]): Range[] =>
    clip(ranges, shift, Infinity).map(({ from, to }) => ({ from: from - shift, to: to - shift }))

  const checkpoints = state.checkpoints
    .filter(({ checkpoint, digest }) => digest === fingerprint(ids.slice(0, endOf(checkpoint.folded)).join()))
    .map(({ checkpoint }) => ({
      ...checkpoint,
      sources: movedRanges(checkpoint.sources),
      folded: movedRanges(checkpoint.folded),
      instructions: moved(checkpoint.instructions),
    }))
  const cuts = (state.cut ? [state.cut] : []).map((cut) => ({
    ...cut,
    foldedEnd: Math.max(0, cut.foldedEnd - shift),
    pins: moved(cut.pins),
    // A card's text names its position. Cards are made again with no model.
    cards: shift === 0 ? moved(cut.cards) : [],
  }))
  const seq = ids.indexOf(state.recall?.userItemId ?? '') - shift
  return {
    digests: { [origins.length - 1]: origins.at(-1)?.digest ?? '' },
    checkpoints,
    preparedId: state.preparedId,
    cuts,
    pinMarks: [],
    recall: state.recall && seq >= 0 ? { seq, passages: moved(state.recall.passages) } : undefined,
    rows: [],
  }
}

function draftsOf(message: ModelMessage): object[] {
  if (message.role === 'tool') {
    return message.content.flatMap((part) => {
      if (part.type !== 'tool-result') return []
      const { output, toolCallId: callId, toolName } = part
      return {
        role: 'tool',
        text: outputText(output),
        callId,
        toolName,
        isError: output.type.startsWith('error'),
      }
    })
  }
  if (typeof message.content === 'string') return [{ role: message.role, text: message.content }]
  const parts = [...message.content]
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n')
  if (message.role === 'user') {
    const attachments = parts.flatMap((part, index) => {
      if (part.type !== 'file' && part.type !== 'image') return []
      const name = (part.type === 'file' && part.filename) || part.type
      const size = { bytes: 0, width: 1092, height: 1092 }
      return { id: String(index), kind: 'image', name, mediaType: part.mediaType ?? 'image', ...size }
    })
    return [{ role: 'user', text, attachments }]
  }

  const toolCalls = parts.flatMap((part) => {
    if (part.type !== 'tool-call' || part.providerExecuted) return []
    const input = JSON.stringify(part.input ?? {})
    return { id: part.toolCallId, name: part.toolName, arguments: input, providerData: part.providerOptions }
  })
  const reasoning = parts.flatMap((part) =>
    part.type === 'reasoning' ? { text: part.text, providerData: part.providerOptions } : [],
  )
  const results = parts.flatMap((part) => (part.type === 'tool-result' ? outputText(part.output) : []))
  const options = (parts.findLast((part) => part.type === 'text')?.providerOptions ?? {}) as ProviderData
  const kept = Object.entries(options).flatMap(([provider, { phase, thoughtSignature }]) =>
    phase || thoughtSignature ? [[provider, { phase, thoughtSignature }] as const] : [],
  )
  const providerData = kept.length > 0 ? Object.fromEntries(kept) : undefined
  return [{ role: 'assistant', text: [...results, text].join('\n\n'), toolCalls, reasoning, providerData }]
}

function outputText(output: ToolResultPart['output']): string {
  if (output.type === 'execution-denied') return output.reason ?? 'The user denied this call.'
  if (output.type === 'content')
    return output.value.map((part) => (part.type === 'text' ? part.text : '[file]')).join('\n')
  return typeof output.value === 'string' ? output.value : JSON.stringify(output.value)
}
