import type { PlainMessage } from '../harness/corpus.ts'
import type { FakeModel } from './fake-model.ts'

export const SYSTEM_PROMPT = 'You are a helpful assistant.'

export interface Setup {
  /** Empty, or as an earlier session left it. */
  folder: string
  model: FakeModel
  /** What was said before. Without it, the conversation in `folder` is opened. */
  history?: PlainMessage[]
  tools?: { names: string[]; result: (callId: string) => string }
}

export interface Session {
  /** Sends a message and waits until the engine is done with it. It may reject if the turn fails. */
  turn(text: string): Promise<void>
  /** The messages that a summary stands in for, if the engine can make one without a model. */
  folded?(): Promise<string[]>
  close(): Promise<void>
}

/** A chat loop with compaction. */
export interface Engine {
  start(setup: Setup): Promise<Session>
  /** Opens what is stored in a folder and returns how many of the newest messages it has in hand. */
  open?(folder: string, model: FakeModel): Promise<{ messages: number; close: () => Promise<void> }>
}

const ENGINES = {
  Pleat: ['./pleat.ts', 'pleat'],
  'Pleat, recall off': ['./pleat.ts', 'withoutRecall'],
  'Pleat, foreground': ['./pleat.ts', 'inForeground'],
  'Pleat compactor': ['./pleat-compactor.ts', 'keptAlive'],
  'Pleat compactor, nothing to recall': ['./pleat-compactor.ts', 'keptAlive'],
  'Pleat compactor, rebuilt from JSON': ['./pleat-compactor.ts', 'rebuilt'],
  'The JSON copy alone': ['./pleat-compactor.ts', 'jsonCopy'],
  'AI SDK recipe': ['../peers/ai-sdk-recipe.ts', 'recipe'],
  pi: ['../peers/pi.ts', 'pi'],
  LangChain: ['../peers/langchain.ts', 'langChain'],
  'LangChain, untrimmed': ['../peers/langchain.ts', 'untrimmed'],
  'context-chef': ['../peers/context-chef.ts', 'contextChef'],
  'context-chef, background': ['../peers/context-chef.ts', 'inBackground'],
} as const

export type EngineName = keyof typeof ENGINES

/** By name, so that a process loads one engine, and type checking needs no peer installed. */
export async function loadEngine(name: EngineName): Promise<Engine> {
  const [path, exported] = ENGINES[name]
  return ((await import(path)) as Record<string, Engine>)[exported]!
}
