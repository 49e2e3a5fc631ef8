import '../../renderer/react/styles.css'
import type { ReactNode } from 'react'
import { createRoot } from 'react-dom/client'
import type { PlainMessage } from '../harness/corpus.ts'

const PAUSE_MS = 300

/** A thread on a page, whose reply the benchmark writes. */
export interface StreamingThread {
  view: ReactNode
  begin(): void
  /** Does the server's part. The result delivers the delta. */
  prepare(delta: string): () => void
}

interface StreamingPage {
  show(history: PlainMessage[]): void
  /** Begins the reply and sets the deltas going after a pause, so that none of this work is measured. */
  schedule(deltas: string[], perSecond: number): void
  /** Waits for the last delta, and returns the longest task from now on, or 0 if none reached 50 ms. */
  finish(): Promise<number>
}

declare global {
  interface Window {
    bench: StreamingPage
  }
}

/** Gives the benchmark its handle on this page. */
export function offer(createThread: (history: PlainMessage[]) => StreamingThread): void {
  let thread: StreamingThread
  let ended: Promise<unknown>
  window.bench = {
    show(history) {
      thread = createThread(history)
      createRoot(document.getElementById('root')!).render(thread.view)
    },
    schedule(deltas, perSecond) {
      thread.begin()
      const timeOf = (index: number): number => PAUSE_MS + (index * 1000) / perSecond
      // Each delta is a task of its own, as one from a socket is.
      deltas.forEach((delta, index) => setTimeout(thread.prepare(delta), timeOf(index)))
      ended = new Promise((resume) => setTimeout(resume, timeOf(deltas.length) + PAUSE_MS))
    },
    async finish() {
      let longest = 0
      new PerformanceObserver((tasks) => {
        for (const task of tasks.getEntries()) longest = Math.max(longest, task.duration)
      }).observe({ type: 'longtask' })
      await ended
      return longest
    },
  }
}
