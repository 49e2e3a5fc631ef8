import { expect, test } from 'vitest'
import { simulate } from './simulate.ts'

test.each(Array.from({ length: 24 }, (_, seed) => seed))(
  'every guarantee holds through seed %i',
  async (seed) => {
    await expect(simulate(seed)).resolves.toBeUndefined()
  },
)
