// The thread that `BulkWorker` starts. Each job comes with a port, and gets a connection of its own.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { PleatError } from '../src/failures/failure.ts'
import { backupJob } from './backup/backup-job.ts'
import { findJob } from './search/find-job.ts'
import type { WorkerSetup } from './storage/bulk-worker.ts'
import { createJob, type JobDefinition } from './storage/job.ts'
import { scrubJob } from './storage/scrub.ts'
import { Store } from './storage/store.ts'
import { indexJob } from './storage/upkeep.ts'
import { connectCalls } from './storage/worker-calls.ts'

const JOBS = [backupJob, findJob, indexJob, scrubJob] as JobDefinition<object>[]

parentPort!.on('message', (port: MessagePort) => {
  const stop = new AbortController()
  const call = connectCalls(port, {
    abort: () => stop.abort(new PleatError('interrupted')),
    async run(name: string, input: never, mainNames: string[]) {
      const { run, readOnly } = JOBS.find((job) => job.name === name)!
      const main = Object.fromEntries(mainNames.map((key) => [key, call.bind(undefined, key)]))
      const store = Store.forJob(workerData as WorkerSetup, readOnly)
      try {
        return await run(createJob<object>(store, stop.signal, main), input)
      } finally {
        store.db.close()
      }
    },
  })
})
parentPort!.postMessage(JOBS.map(({ name }) => name))
