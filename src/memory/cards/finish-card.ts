import type { RequestContext } from '../../context/request-context.ts'
import type { Range } from '../../history/ranges.ts'
import type { Card, CardPart } from '../../history/records.ts'
import { speakerPartsOf } from '../../history/speakers.ts'
import { newestUserItem } from '../../history/turns.ts'
import { frame } from '../../text/frame.ts'
import { type Bulky, callOf, handleOf, isDraft, type Piece, piecesOf } from './card.ts'
import { createExcerpter } from './excerpt.ts'

/** With less than this beyond its stub, an excerpt would be mostly marks. */
const LEAST_EXCERPT_TOKENS = 60
/** An excerpt's size is only known once it is counted. Aiming under its allowance usually spares a second try. */
const AIM = 0.97
const MOST_TRIES = 6

function defaultFooter(handle: string): string {
  return `The full text is stored under the handle ${handle}.`
}

/** Words a card, now that its item is really set aside (C2). A finished card is returned as it is (C4). */
export function finishCard(context: RequestContext, card: Card): Card {
  if (!isDraft(card)) return card
  const { history, count, policy } = context
  const { itemId, seq } = card
  const item = history.read(seq, seq + 1)[0] as Bulky
  let text = ''
  let tokens = item.tokens
  const parts: CardPart[] = []
  for (const [index, piece] of piecesOf(context, item).entries()) {
    const allowance = card.allowances[index]!
    if (allowance >= piece.tokens) continue
    const { shown, kept } = excerptOf(context, item, piece, allowance) ?? { shown: piece.stub, kept: [] }
    const span = { from: text.length, to: text.length + shown.length }
    parts.push({ attachment: piece.attachment, length: piece.text?.length ?? 0, kept, span })
    text += `${shown}\n`
    tokens += count(shown) + 1 - piece.tokens
  }
  const footer = (policy.recoveryFooter ?? defaultFooter)(handleOf(seq))
  tokens += count(footer)
  return { itemId, seq, text: text + footer, tokens, saved: item.tokens - tokens, parts }
}

/** As much of a piece as its allowance holds, with each gap marked by where the original goes on. */
function excerptOf(
  context: RequestContext,
  item: Bulky,
  { text, title, tokens, stubTokens, attachment }: Piece,
  allowance: number,
): { shown: string; kept: Range[] } | undefined {
  if (text === undefined || allowance < stubTokens + LEAST_EXCERPT_TOKENS) return undefined
  const { history, count, memo } = context
  const question = [
    newestUserItem(history, history.length)?.text,
    item.role === 'tool' ? callOf(context, item)?.arguments : '',
  ].join('\n')
  // One turn can cut the same text twice: before the reply, and again once the model has read it.
  const latest = memo.get(item, `excerpter ${attachment}`, () => ({
    question,
    choose: createExcerpter(text, question),
  }))
  if (latest.question !== question)
    Object.assign(latest, { question, choose: createExcerpter(text, question) })
  const { at } = speakerPartsOf(item)[(attachment ?? -1) + 1]!
  let length = (AIM * (allowance - stubTokens) * text.length) / tokens
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const kept = latest.choose(Math.floor(length))
    const body = withGaps(text, kept, at)
    const heading = `[Shortened to fit: ${title}, ${text.length} characters]`
    const shown = item.role === 'tool' ? `${heading}\n${body}` : frame('attachment', heading, body)
    const size = count(shown) + 1
    if (size <= allowance) return { shown, kept }
    length *= (AIM * allowance) / size
  }
  return undefined
}

/** `offset` is where the text starts in its item's body. */
function withGaps(text: string, kept: readonly Range[], offset: number): string {
  let body = ''
  let end = 0
  for (const { from, to } of [...kept, { from: text.length, to: text.length }]) {
    if (from > end) {
      if (text[end - 1] !== '\n') body += '\n'
      body += `[… ${from - end} characters left out, from offset ${offset + end} …]\n`
    }
    body += text.slice(from, to)
    end = to
  }
  return body
}
