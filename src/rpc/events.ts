import {
  APP_STREAM,
  type AppEvent,
  type Cursor,
  type EventFrame,
  type ThreadEvent,
} from '../protocol/events.ts'

interface Subscriber {
  wants(stream: string): boolean
  /** True for a client, which shows the streams that it wants. False for a host that hears everything. */
  shows: boolean
  deliver(frame: EventFrame): void
}

/** Numbers the events of each stream and hands them to whoever is listening. */
export class Events {
  readonly #epoch = crypto.randomUUID().slice(0, 8)
  readonly #counts = new Map<string, number>()
  readonly #subscribers = new Set<Subscriber>()

  subscribe(subscriber: Subscriber): () => void {
    this.#subscribers.add(subscriber)
    return () => void this.#subscribers.delete(subscriber)
  }

  isWatched(stream: string): boolean {
    return this.#subscribers.values().some((subscriber) => subscriber.wants(stream))
  }

  isShown(stream: string): boolean {
    return this.#subscribers.values().some((subscriber) => subscriber.shows && subscriber.wants(stream))
  }

  cursor(stream: string): Cursor {
    return { epoch: this.#epoch, n: this.#counts.get(stream) ?? 0 }
  }

  toApp(event: AppEvent): void {
    this.emit(APP_STREAM, event)
  }

  emit(stream: string, event: ThreadEvent | AppEvent): void {
    const n = (this.#counts.get(stream) ?? 0) + 1
    this.#counts.set(stream, n)
    const frame = { stream, epoch: this.#epoch, n, event }
    for (const subscriber of this.#subscribers) {
      try {
        if (subscriber.wants(stream)) subscriber.deliver(frame)
      } catch {
        // One broken client must not end a turn. It will see the gap and take a snapshot.
      }
    }
  }
}
