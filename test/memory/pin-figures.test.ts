import { expect, test } from 'vitest'
import { trackInstructions } from '../../src/memory/pins/instructions.ts'
import { itemsOf, user } from './items.ts'
import sentences from './pin-sentences.json' with { type: 'json' }

const pinsOf = (...texts: string[]) => trackInstructions([], itemsOf(texts.map((text) => user(text))))

// Model-labelled sentences. They measure the plain rules, so do not add a pattern for one of them.
test('P1, P2, P3: the figures in docs/memory.md, with no proposal from a model', () => {
  const { rules, remarks, withdrawals, exceptions } = sentences
  expect({
    rulesPinned: rules.filter((text) => pinsOf(text).length > 0).length,
    remarksPinned: remarks.filter((text) => pinsOf(text).length > 0).length,
    sentAlone: withdrawals.filter((pair) => pinsOf(...pair).some((pin) => pin.seq === 0 && !pin.later))
      .length,
    wronglyRemoved: exceptions.filter((pair) => pinsOf(...pair).some((pin) => pin.revoked)).length,
  }).toEqual({ rulesPinned: 26, remarksPinned: 1, sentAlone: 0, wronglyRemoved: 0 })
})
