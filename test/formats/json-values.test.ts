import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { jsonValues } from '../../src/formats/json-values.ts'
import { Malformed } from '../../src/messages/malformed.ts'

async function read(text: string, pieceLength: number) {
  async function* pieces() {
    for (let at = 0; at < text.length; at += pieceLength) yield text.slice(at, at + pieceLength)
  }
  return (await Array.fromAsync(jsonValues(pieces()))).map(({ value }) => value)
}

async function outcome(parse: () => unknown) {
  try {
    return JSON.stringify(await parse())
  } catch (error) {
    if (error instanceof Malformed || error instanceof SyntaxError) return 'refused'
    throw error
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
        const object = `{"a":[${inner}],"b":0}`
        const list = `[0,${inner},[]]`
        expect(await outcome(() => read(object, pieceLength))).toBe(await outcome(() => [JSON.parse(object)]))
        expect(await outcome(() => read(list, pieceLength))).toBe(await outcome(() => JSON.parse(list)))
      },
    ),
    { seed: 1, numRuns: 1000 },
  )
})

const faultIn = (text: string, pieceLength = 7) =>
  read(text, pieceLength).then(
    () => 'none',
    (error: Malformed) => error.describe(),
  )

test.each([
  ['a list', '[\n {"a": [true, -1.5e3, "\\u00e9\\n"]},\r\n {"b": null}\n]', 1],
  ['JSON Lines', '{"a":1}\n{"b":[false,"\\\\"]}', 9],
])('%s that is cut off anywhere is refused at the line and column of its end', async (_, json, least) => {
  for (let length = least; length < json.length; length++) {
    const lines = json.slice(0, length).split('\n')
    expect(await faultIn(json.slice(0, length))).toBe(
      `line ${lines.length}, column ${lines.at(-1)!.length + 1}: the file ends too early. Download or save it again.`,
    )
  }
})

test.each([
  ['[{"a":1},\n {"b":2}\n {"c":3}]', 'line 3, column 2'],
  ['[1,\n\n  ,2]', 'line 3, column 3'],
  ['{"a":1}\n{"b":tru}\n{"c":3}', 'line 2, column 6'],
  ['{"a":1} {"b":"two\nlines"}', 'line 1, column 18'],
  ['[{"a":1}]\n]', 'line 2, column 1'],
  ['[{"a":"one, "b":"a missing quote swallows the rest of the file"}]', 'line 1, column 14'],
  ['{"a":1}\noops', 'line 2, column 1'],
  ['[{"a":1}}]', 'line 1, column 9'],
])('the fault in %j is at %s', async (json, place) => {
  for (const pieceLength of [1, 100])
    expect(await faultIn(json, pieceLength)).toContain(`${place}: this is not valid JSON`)
})

test('a long text is the same wherever the pieces end, inside an escape too', async () => {
  const unit = fc.constantFrom('a', '\\\\', '\\"', '\\n', '\\u00e9', '\\ud83d\\ude00', '😀', '\ufeff')
  const long = fc.string({ unit, minLength: 1000, maxLength: 2000, size: 'max' })
  await fc.assert(
    fc.asyncProperty(long, fc.integer({ min: 1, max: 1500 }), async (inner, pieceLength) => {
      const text = `{"${inner}":["${inner}","end"]}`
      expect(await read(text, pieceLength)).toEqual([JSON.parse(text)])
    }),
    { seed: 1, numRuns: 50 },
  )
})

test('JSON Lines may have any line ends, empty lines and no last line end', async () => {
  expect(await read('{"a":1}\r\n\r\nnull\n[]\n{"b":\n[2]}{"c":3}\r7', 3)).toEqual([
    { a: 1 },
    null,
    { b: [2] },
    { c: 3 },
    7,
  ])
})

test('the elements of a top-level list come out before it ends', async () => {
  async function* endless() {
    yield '[{"a":[1]},'
    throw new Error('It read on.')
  }
  expect((await jsonValues(endless()).next()).value).toMatchObject({ value: { a: [1] } })
})

test.each([
  ['a text', '"', 'a'.repeat(2 ** 20), 'a text is over the limit'],
  ['a conversation', '{"a":[', '0,'.repeat(2 ** 19), 'one conversation is over the limit'],
  ['nesting', '', '['.repeat(2 ** 16), 'the nesting is over the limit'],
])('%s that never ends is refused', async (_, start, piece, message) => {
  async function* text() {
    yield start
    for (let pieces = 0; pieces < 200; pieces++) yield piece
  }
  await expect(Array.fromAsync(jsonValues(text()))).rejects.toThrow(message)
})
