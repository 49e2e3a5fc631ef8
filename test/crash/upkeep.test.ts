import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { query, startChat, temporaryFolder } from '../service/chat.ts'
import { createDice } from '../simulation/dice.ts'
import { fixture, onDisk, versionOneFolder } from '../storage/files.ts'

const KILLS = Math.ceil(Number(process.env.KILLS ?? 2) / 4)
const VICTIM = new URL('upkeep-victim.ts', import.meta.url).pathname
const { garden, promoted } = JSON.parse(fixture('shown.json').toString())
const ADDED = process.env.KILLS ? 10_000 : 500

/** The folder of version 1, with enough added to one conversation for each step to take a while. */
function largerFolder() {
  const dataDir = versionOneFolder()
  const database = new DatabaseSync(join(dataDir, 'pleat.db'))
  const grow = `WITH RECURSIVE n(seq) AS (VALUES (4) UNION ALL SELECT seq + 1 FROM n LIMIT ${ADDED})
    INSERT INTO items SELECT (branch_id << 26) + seq, 150, 0,
      json_object('id', 'm' || seq, 'seq', seq, 'role', 'user', 'tokens', 150, 'text', 'added ' || seq || printf('%.600c', '.'))
    FROM n, conversations WHERE id = ?`
  database.prepare(grow).run(promoted.conversation.id)
  database.close()
  return dataDir
}

/** Kills the victim some time after `step` began, or without one lets it finish. Gives the times at which steps began. */
async function runVictim(args: string[], step = 'done', afterMs = 0) {
  const victim = spawn(process.execPath, ['--conditions=pleat-source', '--no-warnings', VICTIM, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const closed = once(victim, 'close')
  const began = new Map<string, number>()
  for await (const line of createInterface(victim.stdout)) {
    began.set(line, performance.now())
    if (line === step) void sleep(afterMs).then(() => victim.kill('SIGKILL'))
  }
  expect(await closed).toEqual([null, 'SIGKILL'])
  return began
}

test.each([
  ['a migration', ['migrating', 'indexing', 'done'], []],
  ['a scrub', ['scrubbing', 'done'], [promoted.conversation.id]],
])(
  'H3, H5: kill -9 during %s leaves the data whole, and the next run finishes it',
  { timeout: KILLS * 60_000 },
  async (_what, steps, doomed) => {
    const dice = createDice(11)
    const original = largerFolder()
    const dataDir = temporaryFolder()
    const reset = () => {
      rmSync(dataDir, { recursive: true })
      cpSync(original, dataDir, { recursive: true })
    }
    reset()
    const usual = await runVictim([dataDir, ...doomed])
    const interrupted: Record<string, number> = {}

    for (let kill = 0; kill < KILLS; kill++) {
      reset()
      const at = kill % (steps.length - 1)
      const lasts = usual.get(steps[at + 1]!)! - usual.get(steps[at]!)!
      const last = [...(await runVictim([dataDir, ...doomed], steps[at], dice.below(lasts))).keys()].at(-1)!
      interrupted[last] = (interrupted[last] ?? 0) + 1

      for (const readOnly of [true, false]) {
        const chat = await startChat({ dataDir, readOnly, model: { window: 16_000 } }, garden.conversation.id)
        expect((await chat.items()).map(({ text }) => text)).toEqual(garden.items.map(({ text }) => text))
        const length = await chat
          .on(promoted.conversation.id)
          .call('open')
          .then(
            (open) => open.length,
            () => 0,
          )
        expect(length).toBe(doomed.length > 0 ? 0 : ADDED + 4)
        if (!readOnly) {
          expect(await chat.service.call('search', { query: `added ${ADDED}` })).toHaveLength(length ? 1 : 0)
          expect(query(dataDir, 'PRAGMA integrity_check')).toBe('ok')
        }
        await chat.service.close()
      }
      expect(onDisk(dataDir, 'pergola')).toBe(doomed.length === 0)
    }
    if (process.env.KILLS) console.info('Killed during:', interrupted)
  },
)
