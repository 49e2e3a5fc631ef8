import type { Learned, LearnedStore } from '../context/model-limits.ts'

/** What a conversation's calls have taught about its models. */
export class LearnedLimits implements LearnedStore {
  readonly #proven: Record<string, Learned>
  #forThisTurn: Record<string, Learned> | undefined

  constructor(saved: Record<string, Learned> = {}) {
    this.#proven = { ...saved }
  }

  get(modelKey: string): Learned | undefined {
    return (this.#forThisTurn ?? this.#proven)[modelKey]
  }

  set(modelKey: string, learned: Learned): void {
    ;(this.#forThisTurn ?? this.#proven)[modelKey] = learned
  }

  /** What is learned from now on holds only until the next turn. */
  doubt(): void {
    this.#forThisTurn ??= { ...this.#proven }
  }

  startTurn(): void {
    this.#forThisTurn = undefined
  }

  proven(): Record<string, Learned> {
    return { ...this.#proven }
  }
}
