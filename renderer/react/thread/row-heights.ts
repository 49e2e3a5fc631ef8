/** Pixels guessed for a row that was never shown. Less in a huge thread: browsers cap an element's height. */
const ROW_GUESS = 120
const MAX_GUESSED_HEIGHT = 12_000_000

/** A row, and how many pixels of rows lie above it. */
export interface Place {
  index: number
  offset: number
}

/** The heights of `count` rows: as last measured, or else guessed. Its cost grows only with the rows that were shown. */
export class RowHeights {
  readonly count: number
  readonly #measured: Map<number, number>
  readonly #guess: number

  constructor(count: number, measured: Map<number, number>) {
    this.count = count
    this.#measured = measured
    this.#guess = Math.min(ROW_GUESS, Math.floor(MAX_GUESSED_HEIGHT / count))
  }

  of(index: number): number {
    return this.#measured.get(index) ?? this.#guess
  }

  /** Of the rows from `from` up to, but without, `to`. */
  sum(from: number, to: number): number {
    let sum = (to - from) * this.#guess
    for (const [index, height] of this.#measured) if (from <= index && index < to) sum += height - this.#guess
    return sum
  }

  /** The row that covers the pixel at `target`, or the nearest. The search walks from `near`. */
  find(target: number, near: Place): Place {
    let { index, offset } = near
    while (offset > target && index > 0) offset -= this.of(--index)
    while (offset + this.of(index) <= target && index < this.count - 1) offset += this.of(index++)
    return { index, offset }
  }
}
