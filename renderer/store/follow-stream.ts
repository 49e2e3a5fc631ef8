import { type Failure, toFailure } from '../../src/failures/failure.ts'
import type { Cursor } from '../../src/protocol/events.ts'

interface Projection<Snapshot, Event> {
  fetch(): Promise<Snapshot>
  replace(snapshot: Snapshot): void
  /** `resync` when the event cannot be applied to what is held. */
  apply(event: Event): 'resync' | void
  fail(failure: Failure): void
}

export interface Follower<Event> {
  receive(frame: Cursor & { event: Event }): void
  /** Starts over from a new snapshot. One that is still on its way is ignored. */
  resync(): void
  stop(): void
}

/** Gives a projection each event of a stream once and in order, or else a snapshot (E3). */
export function followStream<Snapshot extends { cursor: Cursor }, Event>(
  projection: Projection<Snapshot, Event>,
): Follower<Event> {
  let cursor: Cursor | undefined
  /** Set while a snapshot is on its way: the events that may be newer than it. */
  let waiting: (Cursor & { event: Event })[] | undefined

  function receive(frame: Cursor & { event: Event }): void {
    if (waiting) return void waiting.push(frame)
    if (frame.epoch === cursor?.epoch && frame.n <= cursor.n) return
    if (frame.epoch !== cursor?.epoch || frame.n > cursor.n + 1) return resync()
    cursor = frame
    if (projection.apply(frame.event) === 'resync') resync()
  }

  function resync(): void {
    const held: typeof waiting = []
    waiting = held
    projection.fetch().then(
      (snapshot) => {
        if (waiting !== held) return
        waiting = undefined
        cursor = snapshot.cursor
        projection.replace(snapshot)
        for (const frame of held.toSorted((a, b) => a.n - b.n)) receive(frame)
      },
      (error: unknown) => {
        if (waiting !== held) return
        waiting = cursor = undefined
        projection.fail(toFailure(error))
      },
    )
  }

  return { receive, resync, stop: () => void (waiting = []) }
}
