import type { Failure } from '../failures/failure.ts'

/** Automatic runs that may use a model between two user messages. Even a turn of hundreds of rounds needs fewer. */
const RUNS_PER_TURN = 24
const LONGEST_PAUSE_TURNS = 16

/** When automatic summaries may call the model. Time is counted in the user's turns, so no fault can loop alone. */
export class Backoff {
  #failures = 0
  #pauseTurns = 0
  #yields = 0
  #runs = 0
  #hung = false

  get capped(): boolean {
    return this.#runs >= RUNS_PER_TURN
  }

  get paused(): boolean {
    return this.#pauseTurns > 0 || this.capped
  }

  /** The model is down, not just unlucky once, so nobody should be kept waiting for it. */
  get outage(): boolean {
    return this.#failures > 1 || this.#hung
  }

  turnStarted(): void {
    this.#runs = 0
    this.#pauseTurns = Math.max(0, this.#pauseTurns - 1)
  }

  runStarted(): void {
    this.#runs++
  }

  /** A run that was cancelled was no fault. */
  runCancelled(): void {
    this.#runs = Math.max(0, this.#runs - 1)
  }

  /** Each run that gives way to a turn is paid for and lost, so the next one waits longer. */
  yielded(): void {
    this.#pauseTurns = Math.min(LONGEST_PAUSE_TURNS, 2 ** this.#yields++ - 1)
  }

  failed({ code }: Failure): void {
    this.#pauseTurns = Math.min(LONGEST_PAUSE_TURNS, 2 ** this.#failures++)
    this.#hung = code === 'timed-out'
  }

  answered(): void {
    this.#failures = 0
    this.#yields = 0
    this.#pauseTurns = 0
    this.#hung = false
  }
}
