import '../../renderer/react/styles.css'
import type { ReactNode } from 'react'
import { createRoot } from 'react-dom/client'
import type { PlainMessage } from '../harness/corpus.ts'

/** A thread on a page, whose reply the benchmark writes. */
export interface StreamingThread {
  view: ReactNode
  begin(): void
  send(delta: string): void
}

export interface StreamingPage {
  show(history: PlainMessage[]): void
  /** Sends the deltas on schedule, and returns the longest task meanwhile, or 0 if none reached 50 ms. */
  stream(deltas: string[], perSecond: number): Promise<number>
}

declare global {
  interface Window {
    bench: StreamingPage
  }
}

/** Gives the benchmark its handle on this page. */
export function offer(createThread: (history: PlainMessage[]) => StreamingThread): void {
  let thread: StreamingThread
  window.bench = {
    show(history) {
      thread = createThread(history)
      createRoot(document.getElementById('root')!).render(thread.view)
    },
    async stream(deltas, perSecond) {
      let longest = 0
      new PerformanceObserver((tasks) => {
        for (const task of tasks.getEntries()) longest = Math.max(longest, task.duration)
      }).observe({ type: 'longtask' })
      thread.begin()
      // Each delta is a task of its own, as one from a socket is.
      const sent = deltas.map(async (delta, index) => {
        await new Promise((resume) => setTimeout(resume, 100 + (index * 1000) / perSecond))
        thread.send(delta)
      })
      await Promise.all(sent)
      await new Promise((resume) => setTimeout(resume, 300))
      return longest
    },
  }
}
