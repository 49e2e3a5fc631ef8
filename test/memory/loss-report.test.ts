import { expect, test } from 'vitest'
import { bodyOf, type MessageDraft } from '../../src/history/item.ts'
import { createLossReport } from '../../src/memory/loss/loss-report.ts'
import { trackInstructions } from '../../src/memory/pins/instructions.ts'
import { assistant, itemsOf, tool, user, withFile } from './items.ts'

function report(drafts: MessageDraft[], kept = '') {
  const items = itemsOf(drafts)
  const losses = createLossReport({ kept, instructions: trackInstructions([], items) })
  losses.add(items)
  return losses.finish()
}
const lost = (drafts: MessageDraft[], kept = '') =>
  report(drafts, kept).losses.map(({ kind, text }) => `${kind} ${text}`)

test('it lists each kind, most telling first, with a quotation from its message', () => {
  const drafts = [
    tool('Wrote /var/log/app.log'),
    assistant('## Next Steps\n- **Book Early**: the terms are at https://example.com/terms.'),
    withFile(
      'Sure. We owe Marta Lindqvist €1,250 under TD-48213. Never round prices.',
      'Due on 3 March 2026.',
    ),
  ]
  expect(lost(drafts)).toEqual([
    'instruction Never round prices.',
    'number TD-48213',
    'number €1,250',
    'name Marta Lindqvist',
    'link https://example.com/terms',
    'path /var/log/app.log',
    'number 3 March 2026',
  ])
  for (const { seq, itemId, quote, text } of report(drafts).losses) {
    expect([itemId, bodyOf(drafts[seq]!).includes(quote), quote.includes(text)]).toEqual([
      `i${seq}`,
      true,
      true,
    ])
  }
})

test('what the summary or a pin holds is not lost, but a longer figure does not hold a shorter', () => {
  const drafts = [user('We paid Marta €1,250 for 120 chairs. Never round prices.')]
  expect(lost(drafts, 'marta got €1250 for 1200 chairs\nNever round prices.')).toEqual(['number 120'])
})

test('P3: an instruction that was revoked or changed is not offered, nor a detail in it', () => {
  expect(lost([user('Always answer in French.'), user('english from now on, please.')])).toEqual([
    'instruction english from now on, please.',
  ])
  expect(lost([user('Never use emoji.'), user('You can use emoji again.')])).toEqual([])
})

test('the list is bounded and counts the rest, each detail once', () => {
  const drafts = Array.from({ length: 600 }, (_, at) => user(`See ticket AB-${1000 + (at % 300)}.`))
  const { losses, omitted } = report(drafts)
  expect([losses.length, omitted]).toEqual([100, 200])
})
