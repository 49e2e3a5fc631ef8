import { endOf } from '../history/ranges.ts'
import { newestFirst } from '../history/turns.ts'
import { createPacer, ownTurn } from '../pace.ts'
import { bearsOnInstructions } from '../pins/instructions.ts'
import { ownSentencesOf } from '../pins/own-words.ts'
import { hasRevokingWords } from '../pins/revocation.ts'
import { isInstruction } from '../pins/wording.ts'
import { queriesOf } from '../recall/query.ts'
import { inForce, type Scene } from '../request/scene.ts'
import { worthOf } from '../summary/quick-worth.ts'
import { pinsFor } from './choose-pins.ts'

const READERS = [
  ownSentencesOf,
  hasRevokingWords,
  isInstruction,
  worthOf,
  (text: string) => queriesOf(text, []),
]
/** The engine compiles a pattern at its first use, again at its second, and apart for text beyond Latin-1. */
const SAMPLES = ['We met Ana on 3 May.', 'We met Ana on 4 May.', 'We met Ana → 5 May.', 'We met Ana → 6 May.']

let compiling: Promise<void> | undefined

async function compilePatterns(): Promise<void> {
  const pace = createPacer()
  for (const sample of SAMPLES) {
    for (const read of READERS) {
      read(sample)
      await pace()
    }
  }
  await ownTurn()
}

/** Does in short steps what a first turn or fold would otherwise do in one long one. It changes nothing. */
export async function warmUp(scene: () => Scene): Promise<void> {
  await (compiling ??= compilePatterns())
  const pace = createPacer()
  const { history, budget } = scene()
  const { head } = inForce(history)
  if (!head?.instructions.length) return
  let tokens = 0
  for (const item of newestFirst(history, [{ from: endOf(head.folded), to: history.length }])) {
    if ((tokens += item.tokens) > budget.usable) break
    bearsOnInstructions(item)
    await pace()
  }
  pinsFor(scene(), head)
  await ownTurn()
}
