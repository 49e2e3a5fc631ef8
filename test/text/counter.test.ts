import * as fc from 'fast-check'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { expect, test } from 'vitest'
import { loadTokenCounter } from '../../src/text/counter.ts'

const numbered = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n')

test('R1: a very long text is counted within 3%, and not low, though its kind changes late', async () => {
  const text = [
    numbered(9000, (n) => `The parcel for room ${n} came in the morning and was left with the porter.`),
    numbered(4000, (n) => `第${n}号包裹今天早上送到了门房。`),
    numbered(2000, (n) => btoa(`secret ${n * 7919} and ${n}`)),
  ].join('\n')
  const ratio = (await loadTokenCounter())(text) / countTokens(text)
  expect(ratio).toBeGreaterThan(0.995)
  expect(ratio).toBeLessThan(1.03)
})

test('R1: any other text gets the count of o200k', async () => {
  const count = await loadTokenCounter()
  const unit = fc.oneof(
    fc.constantFrom(
      'the',
      'Cat',
      'API',
      "'s",
      "'",
      ' ',
      '  ',
      '\n',
      '\r\n',
      '\t',
      '.',
      '/',
      '42',
      'é',
      '\u0301',
      '中',
      '😀',
    ),
    fc.string({ unit: 'binary-ascii', maxLength: 2 }),
    fc.constant('<|endoftext|>'),
  )
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 40 }), (text) => {
      expect(count(text)).toBe(countTokens(text, { disallowedSpecial: new Set() }))
    }),
    { seed: 1, numRuns: 2000 },
  )
})
