import { loadTokenCounter } from '../../src/text/counter.ts'
import { figure, median, type Result } from '../harness/measure.ts'
import { type DataSets, isSetAside } from './data-set.ts'
import { afterReplay } from './pleat.ts'

/** Model-written after tuning. None needs anything of a conversation. */
const UNRELATED = [
  'What is 144 divided by 12?',
  'Make it friendlier.',
  'Who painted the Night Watch?',
  'Write a limerick about a walrus.',
  'How do I get candle wax out of a carpet?',
  'What is the boiling point of ethanol?',
  'Explain inflation like I am five.',
  'Continue.',
  'Is a tomato a fruit?',
  'Name the planets in order.',
  'How do you say "ticket" in Italian?',
  'Suggest a board game for two people.',
  'What causes thunder?',
  'Use bullet points.',
  'My cat keeps scratching the sofa.',
  'Wer hat den Faust geschrieben?',
  '熊猫吃什么？',
  'Sort an array of numbers in JavaScript.',
  'When was the Eiffel Tower built?',
  'Good morning!',
]
const WINDOWS: Record<string, number> = { locomo: 8000 }
const MOST_TOKENS = 400
const NOTICEABLE = 200

/** What recall adds to turns that ask nothing about the past, on the conversations that were set aside. */
export async function measureOrdinary(sets: DataSets): Promise<Result> {
  const count = await loadTokenCounter()
  const result: Result = { tables: [], verdicts: [] }
  const rows: Record<string, number[]> = {}
  for (const [name, conversations] of sets) {
    const window = WINDOWS[name] ?? 32_000
    const [turns, unrelated]: [number[], number[]] = [[], []]
    for (const conversation of conversations.filter(isSetAside)) {
      const chat = await afterReplay(conversation, count, { window, maxOutput: window / 4 })
      turns.push(...chat.recalled)
      for (const message of UNRELATED) unrelated.push((await chat.ask(message)).recallTokens)
      await chat.close()
    }
    const mean = turns.reduce((sum, tokens) => sum + tokens, 0) / turns.length
    const noticeable =
      (UNRELATED.length * unrelated.filter((tokens) => tokens > NOTICEABLE).length) / unrelated.length
    const label = `${name} at ${window / 1000}k`
    rows[label] = [
      turns.length,
      mean,
      median(turns),
      (100 * turns.filter((tokens) => !tokens).length) / turns.length,
      noticeable,
    ]
    result.verdicts.push(
      {
        target: `${label}: a mean under ${MOST_TOKENS} tokens`,
        measured: figure(mean),
        met: mean < MOST_TOKENS,
      },
      { target: `${label}: at most 2 of 20 unrelated`, measured: figure(noticeable), met: noticeable <= 2 },
    )
  }
  const columns = [
    'Recall on ordinary turns',
    'Turns',
    'Mean tokens',
    'Median',
    'Turns with none, %',
    `Of 20 unrelated, over ${NOTICEABLE} tokens`,
  ]
  return { ...result, tables: [{ columns, rows }] }
}
