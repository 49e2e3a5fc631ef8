import { Malformed, quoted } from '../messages/malformed.ts'

const ISO = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/
const TIME =
  /[T ,]*(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(?:Z|UTC|GMT)?(?: ?([+-]\d\d):?(\d\d)?)?(?: \(.*\))?$/
const MONTHS = ['JAN', 'FEB', 'MAR', 'APR', 'MAY', 'JUN', 'JUL', 'AUG', 'SEP', 'OCT', 'NOV', 'DEC']

/** A date in any unambiguous spelling, as ISO 8601. It keeps its offset, and so its day; without one it is UTC. */
export function readDate(value: unknown): string | undefined {
  const spelled = typeof value === 'string' ? value.trim() : value
  if (spelled === undefined || spelled === null || spelled === '') return undefined
  const iso = typeof spelled === 'string' ? fromText(spelled) : fromNumber(spelled)
  if (iso && ISO.test(iso) && (typeof spelled === 'number' || isRealDate(iso))) return iso
  throw new Malformed(`${quoted(value)} is not a date. Write it as 2026-03-15T09:30:00Z.`)
}

/** `Date.parse` alone takes 30 February for a day in March. */
function isRealDate(iso: string): boolean {
  return (
    !Number.isNaN(Date.parse(iso)) && new Date(iso.slice(0, 10)).getUTCDate() === Number(iso.slice(8, 10))
  )
}

function fromNumber(value: unknown): string | undefined {
  if (typeof value !== 'number') return undefined
  // Such as 20260315, which as seconds would be in 1970.
  if (value > 19e6 && value < 21e6) return readDate(String(value))
  // As seconds, 1e11 is in the year 5138; as milliseconds, in 1973.
  const date = new Date(value < 1e11 ? value * 1000 : value)
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString()
}

function fromText(spelled: string): string | undefined {
  if (ISO.test(spelled)) return spelled
  if (spelled.length > 100) return undefined
  if (/^\d{9,13}(?:\.\d+)?$/.test(spelled)) return fromNumber(Number(spelled))
  const text = spelled
    .toUpperCase()
    .replace(/\s+/g, ' ')
    .replace(/^(\d{4})(\d\d)(\d\d)(?=T|$)/, '$1-$2-$3')
    .replace(/T(\d\d)(\d\d)(\d\d)/, 'T$1:$2:$3')
  const time = TIME.exec(text)
  const day = dayIn(text.slice(0, time?.index), spelled)
  if (!day) return undefined
  const [, hours = '0', minutes = '00', seconds = '00', fraction, half, zone, zoneMinutes = '00'] = time ?? []
  const hour = half ? (Number(hours) % 12) + (half === 'PM' ? 12 : 0) : hours
  const clock = `${pad(hour)}:${minutes}:${seconds}${fraction ? `.${fraction}` : ''}`
  return `${day[0]}-${pad(day[1])}-${pad(day[2])}T${clock}${zone ? `${zone}:${zoneMinutes}` : 'Z'}`
}

/** Year, month and day. */
function dayIn(text: string, spelled: string): [number, number, number] | undefined {
  const numbers = text.match(/\d+/g)?.map(Number) ?? []
  const [first = 0, second = 0, third = 0] = numbers
  const month = MONTHS.findIndex((name) => text.includes(name)) + 1
  if (numbers.length !== (month ? 2 : 3)) return undefined
  if (month) return first > 31 ? [first, month, second] : [second, month, first]
  if (first > 31) return [first, second, third]
  if (second > 12) return [third, first, second]
  if (first > 12 || first === second || text.includes('.')) return [third, second, first]
  throw new Malformed(
    `in ${quoted(spelled)} the day and the month could be either way round. Write the year first.`,
  )
}

function pad(part: number | string): string {
  return String(part).padStart(2, '0')
}
