import type { Learned } from '../context/model-limits.ts'

/** What a conversation's calls have taught about its models, by model. */
export class LearnedLimits extends Map<string, Learned> {
  #beforeDoubt: Record<string, Learned> | undefined

  /** What is learned from now on holds only until the next turn. */
  doubt(): void {
    this.#beforeDoubt ??= this.proven()
  }

  startTurn(): void {
    const proven = Object.entries(this.proven())
    this.clear()
    for (const [key, learned] of proven) this.set(key, learned)
    this.#beforeDoubt = undefined
  }

  proven(): Record<string, Learned> {
    return this.#beforeDoubt ?? Object.fromEntries(this)
  }
}
