import { anyOf } from '../../history/search/markers.ts'

const LANGUAGES = ['en', 'de', 'es', 'fr', 'it', 'pt', 'nl', 'ru']

/** The names of the months and days. Those that are also common words, such as "may", need a number beside them. */
function datePattern(): RegExp {
  const names = (part: 'month' | 'weekday', count: number): string[] =>
    LANGUAGES.flatMap((language) => {
      const format = new Intl.DateTimeFormat(language, { day: 'numeric', [part]: 'long', timeZone: 'UTC' })
      const dates = Array.from({ length: count }, (_, at) =>
        Date.UTC(2001, part === 'month' ? at : 0, 1 + at),
      )
      return dates.flatMap((date) =>
        format.formatToParts(date).flatMap(({ type, value }) => (type === part ? value : [])),
      )
    })
  const months = names('month', 12)
    .flatMap((name) => [name, name.slice(0, 3)])
    .join('|')
  return anyOf(
    String.raw`\d\d?(?:st|nd|rd|th|\.)? (?:of |de )?(?:${months})(?: \d{4})?|(?:${months})\.? \d\d?(?:st|nd|rd|th)?(?:, \d{4})?
    the \d\d?(?:st|nd|rd|th)|${names('weekday', 7).join('|')}|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./](?:\d{2,4})?`,
    String.raw`(?:[\d一二三四五六七八九十]+ ?月 ?)?(?<!\d)[\d一二三四五六七八九十]{1,2} ?[日号]|(?:周|星期)[一二三四五六日天]|.曜日`,
  )
}

let patterns: [kind: string, pattern: RegExp][] | undefined

/** The values that a text states. A correction gives a new one of the same kind. */
export interface Values {
  /** Dates, times, prices, addresses and bare numbers. */
  kinds: string[]
  numbers: number[]
  names: string[]
}

export const NAME = /(?<=\p{Ll} )\p{Lu}\p{L}+/gu

export function valuesOf(text: string): Values {
  patterns ??= [
    ['date', datePattern()],
    [
      'time',
      anyOf(
        String.raw`\d\d?[:h]\d\d|\d\d? ?(?:[ap]\.?m|uhr|o['’]clock)`,
        String.raw`[\d一二两三四五六七八九十]+[点時]`,
      ),
    ],
    ['money', /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?(?:\p{Sc}|euros?|dollars?|pounds?|万?[元块円])/iu],
    ['address', /\S+@\S+|https?:\/\/\S+/u],
    ['number', /\d+/u],
  ]
  // Each value is taken out once it is known, so that a date is not a number or a name too.
  let rest = text
  const kinds = patterns.flatMap(([kind, pattern]) => {
    const pieces = rest.split(pattern)
    rest = pieces.join(' ')
    return pieces.length > 1 ? kind : []
  })
  const numbers = (text.match(/\d+(?:[.,]\d{3})*/g) ?? []).map((digits) => Number(digits.replace(/\D/g, '')))
  return { kinds, numbers, names: rest.match(NAME) ?? [] }
}

/** Whether they have different numbers of about the same size, as a figure and its correction mostly do. */
export function haveRivalNumbers(a: Values, b: Values): boolean {
  const isRival = (one: number, other: number): boolean =>
    one !== other && Math.max(one, other) + 1 <= 4 * (Math.min(one, other) + 1)
  return a.numbers.some((one) => b.numbers.some((other) => isRival(one, other)))
}
