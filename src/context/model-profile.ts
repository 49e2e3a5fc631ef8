import type { WindowSource } from '../history/records.ts'

/** What compaction needs to know about a model. */
export interface ModelProfile {
  /** Identifies the server and the model. Calibration, learned limits and reasoning are tied to it. */
  key: string
  /** Shown to the user. */
  name: string
  /** Input and output together, in tokens. Without it, 8,192 is assumed. */
  window?: number
  windowSource?: WindowSource
  /** The most that the model may write in one reply. */
  maxOutput?: number
  /**
   * Which of its own reasoning the model gets back: that of the running turn (the default), that of the running
   * turn only while nothing before it has changed, or that of every reply.
   */
  reasoningReplay?: 'current-turn' | 'same-prefix' | 'all'
  /** Whether the model can call tools. Only then is it offered the tools that search and read folded history. */
  toolCalling?: boolean
  /** It runs on this computer or its private network, so that what it is sent stays there. */
  local?: boolean
  /** Whether the server answers requests side by side. Left out, it is judged by how soon a reply starts. */
  concurrency?: 'serial' | 'parallel'
}
