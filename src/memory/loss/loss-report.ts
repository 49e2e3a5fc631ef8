import { isMessage, type Item } from '../../history/item.ts'
import type { Pin } from '../../history/pin.ts'
import { speakerPartsOf, type SpeakerPart } from '../../history/speakers.ts'
import { sentencesOf } from '../../text/sentences.ts'
import { detailsIn, weightOf, withoutLabels, type Detail } from './details.ts'
import type { Loss, LossReport } from './loss.ts'

const MOST_LISTED = 100
/** With these limits the work is bounded, and in a very large fold `omitted` is a lower bound. */
const MOST_TRACKED = 8000
const LONGEST_READ = 20_000
/** Characters read for details, of what the user typed and of all else. */
const MOST_READ = { typed: 4_000_000, other: 2_000_000 }

const BY_SPEAKER: Record<SpeakerPart['speaker'], number> = {
  user: 4,
  system: 2,
  assistant: 1,
  attachment: 0.6,
  tool: 0.5,
}

interface Finding {
  loss: Loss
  weight: number
  mentions: number
}

/** Finds the exact details of folded items that are not in `kept`: the summary and the pins. */
export function createLossReport({ kept, instructions }: { kept: string; instructions: readonly Pin[] }): {
  /** Says whether more items are worth adding. */
  add(items: readonly Item[]): boolean
  finish(): LossReport
} {
  const isKept = finderIn(kept)
  let findings = new Map<string, Finding>()
  let mostLost = 0
  const read = { typed: 0, other: 0 }

  function scan(item: Item, { speaker, text }: SpeakerPart): void {
    const side = speaker === 'user' ? 'typed' : 'other'
    read[side] += Math.min(text.length, LONGEST_READ)
    if (read[side] > MOST_READ[side]) return
    for (const sentence of sentencesOf(text.slice(0, LONGEST_READ))) {
      // Pinning a detail pins its sentence, which must not bring back an instruction that was changed (P3).
      if (instructions.some((pin) => pin.later && pin.text === sentence.text)) continue
      const isProse = sentence.kind !== 'code' && sentence.kind !== 'heading' && speaker !== 'tool'
      const weight = BY_SPEAKER[speaker] * (sentence.kind === 'code' ? 0.2 : 1)
      for (const detail of detailsIn(withoutLabels(sentence.text))) {
        if (isProse || detail.kind !== 'name') note(item, detail, sentence.text, weight * weightOf(detail))
      }
    }
  }

  function note(item: Item, detail: Detail, quote: string, weight: number): void {
    const known = findings.get(detail.text)
    if (known) known.mentions++
    if (known && known.weight >= weight) return
    const loss = { ...detail, quote, itemId: item.id, seq: item.seq }
    findings.set(detail.text, { loss, weight, mentions: known?.mentions ?? 1 })
    if (findings.size < MOST_TRACKED) return
    const lost = mostTellingFirst()
    mostLost = Math.max(mostLost, lost.length)
    findings = new Map(lost.slice(0, MOST_TRACKED / 2).map((finding) => [finding.loss.text, finding]))
  }

  function mostTellingFirst(): Finding[] {
    const scoreOf = ({ weight, mentions }: Finding): number =>
      weight * (1 + Math.min(1, Math.log2(mentions) / 4))
    return [...findings.values()]
      .filter(({ loss }) => !isKept(loss.text))
      .toSorted((a, b) => scoreOf(b) - scoreOf(a) || b.loss.seq - a.loss.seq)
  }

  return {
    add(items) {
      for (const item of items.filter(isMessage)) for (const part of speakerPartsOf(item)) scan(item, part)
      return read.typed <= MOST_READ.typed || read.other <= MOST_READ.other
    },

    finish() {
      const rules = instructions
        .filter((pin) => !pin.later && !isKept(pin.text))
        .map(({ text, itemId, seq }): Loss => ({ kind: 'instruction', text, quote: text, itemId, seq }))
      const lost = [...rules, ...mostTellingFirst().map((finding) => finding.loss)]
      return {
        losses: lost.slice(0, MOST_LISTED),
        omitted: Math.max(mostLost, lost.length, MOST_LISTED) - MOST_LISTED,
      }
    },
  }
}

/** Whether a detail stands in a text by itself: "120" is not kept by "1200". */
function finderIn(text: string): (detail: string) => boolean {
  const plain = (words: string): string =>
    words
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/(?<=\d),(?=\d{3})/g, '')
  const kept = plain(text)
  const joins = (a = '', b = ''): boolean => /^(?:\d\d|[a-z][a-z])$/.test(a + b)
  return (detail) => {
    const wanted = plain(detail)
    for (let at = kept.indexOf(wanted); at >= 0; at = kept.indexOf(wanted, at + 1)) {
      if (!joins(kept[at - 1], wanted[0]) && !joins(wanted.at(-1), kept[at + wanted.length])) return true
    }
    return false
  }
}
