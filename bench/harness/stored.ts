import { cpSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { type EngineName, loadEngine, type Session } from '../engines/engine.ts'
import { asSummary, FakeModel, roughTokens } from '../engines/fake-model.ts'
import { Corpus } from './corpus.ts'
import { isolate } from './isolate.ts'
import type { Bench } from './measure.ts'

export type Storing = 'Pleat' | 'pi'

export const WINDOW = 64_000
/** About 800 tokens. */
export const SUMMARY_LENGTH = 3400

/** Answers at once, with real text. */
export function instantModel(corpus: Corpus): FakeModel {
  const summary = asSummary(corpus.take(SUMMARY_LENGTH))
  return new FakeModel({
    window: WINDOW,
    chat: () => ({ text: corpus.take() }),
    summary: () => summary,
    count: roughTokens,
  })
}

export function newFolder({ scratch }: Bench): string {
  return mkdtempSync(join(scratch, 'trial-'))
}

/** A session as it is after `size` messages: compacted, if they are more than the window holds. */
export async function grownSession(
  bench: Bench,
  name: EngineName,
  size: number,
  model: FakeModel,
  folder: string,
): Promise<Session> {
  const corpus = new Corpus(bench.data)
  const session = await (await loadEngine(name)).start({ folder, model, history: corpus.history(size - 6) })
  model.behaviour.lenient = true
  for (let turn = 0; turn < 3; turn++) await session.turn(corpus.take())
  model.behaviour.lenient = false
  return session
}

export function storedFolder({ scratch }: Bench, name: Storing, size: number): string {
  return join(scratch, `${name}-${size}`)
}

export async function writeStored(bench: Bench, name: Storing, size: number): Promise<void> {
  const folder = storedFolder(bench, name, size)
  mkdirSync(folder)
  await (await grownSession(bench, name, size, instantModel(new Corpus(bench.data, 0.3)), folder)).close()
}

/** Has these engines store a conversation of each size, once for the whole run. */
export async function prepareStored(
  bench: Bench,
  names: readonly Storing[],
  sizes: readonly number[],
): Promise<void> {
  for (const name of names) {
    for (const size of sizes) {
      if (!existsSync(storedFolder(bench, name, size)))
        await isolate(import.meta.url, writeStored, bench, name, size)
    }
  }
}

/** A copy that a trial may change. */
export function copyOfStored(bench: Bench, name: Storing, size: number): string {
  const folder = newFolder(bench)
  cpSync(storedFolder(bench, name, size), folder, { recursive: true })
  return folder
}
