// The thread that `BulkWorker` starts. Each job comes with a port, and gets a connection of its own.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { PleatError } from '../src/failures/failure.ts'
import type { WorkerSetup } from './storage/bulk-worker.ts'
import { createJob } from './storage/job.ts'
import { Store } from './storage/store.ts'
import { connectCalls } from './storage/worker-calls.ts'

const JOBS = {
  backup: async () => (await import('./backup/backup-job.ts')).backupJob,
  find: async () => (await import('./search/find-job.ts')).findJob,
  import: async () => (await import('./transfer/import-job.ts')).importJob,
  index: async () => (await import('./storage/upkeep.ts')).indexJob,
  scrub: async () => (await import('./storage/scrub.ts')).scrubJob,
}

parentPort!.on('message', (port: MessagePort) => {
  const stop = new AbortController()
  const call = connectCalls(port, {
    abort: () => stop.abort(new PleatError('interrupted')),
    async run(name: keyof typeof JOBS, input: never, mainNames: string[]) {
      const { run, readOnly } = await JOBS[name]()
      const main = Object.fromEntries(mainNames.map((key) => [key, call.bind(undefined, key)]))
      const store = Store.forJob(workerData as WorkerSetup, readOnly)
      try {
        return await run(createJob<object>(store, stop.signal, main) as never, input)
      } finally {
        store.db.close()
      }
    },
  })
})
parentPort!.postMessage('ready')
