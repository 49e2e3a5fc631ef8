export type Dice = ReturnType<typeof createDice>

/** A seeded source of choices (a 32-bit linear congruential generator with its output mixed). */
export function createDice(seed: number) {
  let state = seed >>> 0
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d)
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32
  }
  const below = (bound: number) => Math.floor(next() * bound)
  return {
    below,
    chance: (probability: number) => next() < probability,
    pick: <Choice>(choices: readonly Choice[]) => choices[below(choices.length)]!,
  }
}
