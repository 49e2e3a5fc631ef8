// Hosts change messages in place, and parse them anew for each request, so identity says nothing. A flat list of keys
// and values shares the host's strings, and is compared several times faster than a tree.
import { LIMITS } from '../limits.ts'
import { Malformed } from '../messages/malformed.ts'

const START = Symbol('start')
const END = Symbol('end')

export function snapshotOf(value: unknown): unknown[] {
  const snapshot: unknown[] = []
  record(value, snapshot, 0)
  return snapshot
}

function record(value: unknown, snapshot: unknown[], depth: number): void {
  if (typeof value !== 'object' || value === null || isBinary(value)) return void snapshot.push(value)
  if (depth > LIMITS.nesting) throw new Malformed(`it nests more than ${LIMITS.nesting} levels.`)
  snapshot.push(START)
  if (Array.isArray(value)) for (const entry of value) record(entry, snapshot, depth + 1)
  else {
    for (const key in value) {
      snapshot.push(key)
      record(value[key as keyof object], snapshot, depth + 1)
    }
  }
  snapshot.push(END)
}

/** The position after `value` if it is what was recorded at `start`, or else -1. */
export function match(value: unknown, snapshot: readonly unknown[], start: number): number {
  const recorded = snapshot[start]
  let at = start + 1
  if (recorded !== START) return value === recorded || sameBytes(value, recorded) ? at : -1
  if (typeof value !== 'object' || value === null) return -1
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && at >= 0; index++) at = match(value[index], snapshot, at)
  } else {
    for (const key in value) {
      if (snapshot[at] !== key) return -1
      at = match(value[key as keyof object], snapshot, at + 1)
    }
  }
  return snapshot[at] === END ? at + 1 : -1
}

/** About how many bytes an entry of a snapshot keeps in memory. */
export function sizeOf(entry: unknown): number {
  return typeof entry === 'string' ? entry.length : isBinary(entry) ? entry.byteLength : 8
}

function isBinary(value: unknown): value is Uint8Array | ArrayBuffer {
  return value instanceof Uint8Array || value instanceof ArrayBuffer
}

function sameBytes(a: unknown, b: unknown): boolean {
  if (!isBinary(a) || !isBinary(b) || a.byteLength !== b.byteLength) return false
  const [first, second] = [a, b].map((bytes) => (bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes)))
  return first!.every((byte, at) => byte === second![at])
}
