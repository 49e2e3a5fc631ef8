/** Sends the parts of a derived state that have changed, so that no caller has to know which those are. */
export class StatePublisher<State extends object> {
  readonly #describe: () => State | undefined
  readonly #send: (changes: Partial<State>) => void
  /** The JSON of each part as last sent. */
  readonly #sent = new Map<string, string | undefined>()
  #due = false

  /** `describe` returns nothing while nobody listens. */
  constructor(describe: () => State | undefined, send: (changes: Partial<State>) => void) {
    this.#describe = describe
    this.#send = send
  }

  /** Call when the state may have changed. Calls that follow each other at once cost one look. */
  changed(): void {
    if (this.#due) return
    this.#due = true
    queueMicrotask(() => {
      this.#due = false
      try {
        this.#publish()
      } catch {
        // The next command or snapshot meets the same fault, and has someone to report it to.
      }
    })
  }

  /** Call when a client takes a snapshot, which may hold a state that was never sent. */
  forget(): void {
    this.#sent.clear()
  }

  #publish(): void {
    const state = this.#describe()
    if (!state) return this.forget()
    const changes = Object.entries(state).filter(([key, value]) => {
      const json = JSON.stringify(value)
      return this.#sent.get(key) !== json && this.#sent.set(key, json)
    })
    if (changes.length > 0) this.#send(Object.fromEntries(changes) as Partial<State>)
  }
}
