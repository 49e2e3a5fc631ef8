import { expect, test } from 'vitest'
import { readDate } from '../../src/formats/dates.ts'

test.each([
  '2026-03-15T21:30:00Z',
  ' 2026-03-15t21:30:00.000000z ',
  '2026-03-15 21:30',
  '2026-03-15 23:30:00 +0200',
  '2026/3/15 21:30:00 UTC',
  '20260315T213000Z',
  '15.03.2026 21:30',
  '3/15/2026, 9:30:00\u202fPM',
  'Sun, 15 Mar 2026 21:30:00 GMT',
  'Sun Mar 15 2026 17:30:00 GMT-0400 (Eastern Daylight Time)',
  'March 15th, 2026 at 9:30 pm',
  1_773_610_200,
  1_773_610_200_000,
  '1773610200',
])('%s is read', (spelled) => {
  expect(new Date(readDate(spelled)!).toISOString()).toBe('2026-03-15T21:30:00.000Z')
})

test('a date keeps the day on which it was written', () => {
  expect(readDate('2026-03-15 23:30 -08')).toBe('2026-03-15T23:30:00-08:00')
})

test.each(['yesterday', '2026-02-30', '2026-03-15 25:00', '15/03/26', '03/04/2026', true, 1e300])(
  '%s is refused',
  (spelled) => {
    expect(() => readDate(spelled)).toThrow(/is not a date|either way round/)
  },
)

test('a day written as one number is not taken for seconds', () => {
  expect(readDate(20260315)).toBe('2026-03-15T00:00:00Z')
})
