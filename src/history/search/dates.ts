import { dayOf } from '../item.ts'

export const MONTH_NAMES =
  'Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?'
const SPELLED = new RegExp(
  String.raw`(?:\b(?<lead>in|of|during|last|since|early|late|mid)[ -])?(?:\b(?<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?\b(?<month>${MONTH_NAMES})\b\.?(?: (?<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?<year>\d{4})\b)?`,
  'gi',
)
const NUMERIC = /\b(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?\b/g
const EAST_ASIAN = /(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(?:(\d\d?) ?[日号일])?/g

/** People report on a day for some days after it. */
const DAYS_AFTER = 3

const monthTerm = (month: number, year?: number): string => `_${year ?? ''}m${month}`
const dayTerm = (month: number, day: number): string => `_m${month}d${day}`

/** Terms by which an item is found from a mention of when it was written. */
export function dateTermsOf(item: { createdAt?: string }): string[] {
  const [year, month, day] = dayOf(item)?.split('-').map(Number) ?? []
  return year && month && day ? [monthTerm(month), monthTerm(month, year), dayTerm(month, day)] : []
}

/** For each month and each day that a text mentions, the terms of which any one matches it. */
export function datesMentioned(text: string): string[][] {
  const found: string[][] = []
  const mention = (year: string | undefined, month: number, day: string | undefined): void => {
    found.push([monthTerm(month, year ? Number(year) : undefined)])
    if (!day) return
    const days = Array.from(
      { length: DAYS_AFTER + 1 },
      (_, later) => new Date(Date.UTC(Number(year ?? 2000), month - 1, Number(day) + later)),
    )
    found.push(days.map((date) => dayTerm(date.getUTCMonth() + 1, date.getUTCDate())))
  }
  for (const { groups } of text.matchAll(SPELLED)) {
    const { lead, before, month = '', after, year } = groups ?? {}
    // Alone, "may" and "march" are verbs and "April" is a name.
    if (!(lead ?? before ?? after ?? year)) continue
    mention(year, new Date(`1 ${month.slice(0, 3)} 2000`).getMonth() + 1, before ?? after)
  }
  for (const [, year, month, day] of [...text.matchAll(NUMERIC), ...text.matchAll(EAST_ASIAN)]) {
    mention(year, Number(month), day)
  }
  return found
}
