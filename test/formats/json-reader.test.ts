import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { JsonReader } from '../../src/formats/json-reader.ts'

function read(text: string, pieceLength: number) {
  const reader = new JsonReader()
  const values = []
  for (let at = 0; at < text.length; at += pieceLength)
    values.push(...reader.push(text.slice(at, at + pieceLength)))
  return [...values, ...reader.end()]
}

function outcome(parse: () => unknown) {
  try {
    return JSON.stringify(parse())
  } catch {
    return 'refused'
  }
}

test('it accepts, refuses and returns what JSON.parse does, wherever the pieces end', async () => {
  const damage = fc.record({
    at: fc.nat(),
    cut: fc.nat(1),
    insert: fc.constantFrom('', ...'",:{}[]\\ \n0e-'.split('')),
  })
  await fc.assert(
    fc.asyncProperty(
      fc.jsonValue({ stringUnit: 'binary' }),
      damage,
      fc.integer({ min: 1, max: 20 }),
      async (value, { at, cut, insert }, pieceLength) => {
        const json = JSON.stringify({ ['__proto__']: value, '\\"': '\\' }, null, at % 2)
        const inner = `${json.slice(0, at % json.length)}${insert}${json.slice((at % json.length) + cut)}`
        const text = `{"a":[${inner}],"b":0}`
        expect(outcome(() => read(text, pieceLength))).toBe(outcome(() => [JSON.parse(text)]))
      },
    ),
    { seed: 1, numRuns: 2000 },
  )
})

test('a long text is the same wherever the pieces end, inside an escape too', async () => {
  const unit = fc.constantFrom('a', '\\\\', '\\"', '\\n', '\\u00e9', '\\ud83d\\ude00', '😀')
  const long = fc.string({ unit, minLength: 1000, maxLength: 2000, size: 'max' })
  await fc.assert(
    fc.asyncProperty(long, fc.integer({ min: 1, max: 1500 }), async (inner, pieceLength) => {
      const text = `{"${inner}":["${inner}","end"]}`
      expect(read(text, pieceLength)).toEqual([JSON.parse(text)])
    }),
    { seed: 1, numRuns: 100 },
  )
})

test('the elements of a top-level list come out before it ends', () => {
  expect(new JsonReader().push('[{"a":[1]},"b",{"c"')).toEqual([{ a: [1] }, 'b'])
})

test.each([
  ['a text', '"', 'a'.repeat(2 ** 20), 'a text is over the limit'],
  ['a conversation', '{"a":[', '[],'.repeat(2 ** 16), 'one conversation is over the limit'],
])('%s that never ends is refused', (_, start, piece, message) => {
  const reader = new JsonReader(100_000)
  reader.push(start)
  expect(() => {
    for (let pieces = 0; pieces < 200; pieces++) reader.push(piece)
  }).toThrow(message)
})
