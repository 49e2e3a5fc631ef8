import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { startChat, temporaryFolder, turns } from '../service/chat.ts'
import { createDice } from '../simulation/dice.ts'

const KILLS = Number(process.env.KILLS ?? 3)
const VICTIM = new URL('victim.ts', import.meta.url).pathname

test(
  'H3: kill -9 at any moment loses nothing acknowledged and leaves nothing running',
  { timeout: KILLS * 30_000 },
  async () => {
    const dice = createDice(7)
    const dataDir = temporaryFolder()
    const options = { dataDir, model: { window: 2048 } }
    const first = await startChat({ ...options, history: turns(40) })
    await first.service.close()
    const interrupted: Record<string, number> = {}

    for (let kill = 0; kill < KILLS; kill++) {
      const victim = spawn(process.execPath, ['--conditions=pleat-source', VICTIM, dataDir, first.id], {
        stdio: ['ignore', 'pipe', 'inherit'],
      })
      let output = ''
      victim.stdout.on('data', (chunk) => (output += chunk))
      await once(victim.stdout, 'data')
      await sleep(dice.below(900))
      victim.kill('SIGKILL')
      expect(await once(victim, 'close')).toEqual([null, 'SIGKILL'])
      const facts = output
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
      const doing = facts.findLast((fact) => !fact.sent).doing ?? 'between'
      interrupted[doing] = (interrupted[doing] ?? 0) + 1

      const chat = await startChat(options, first.id)
      // Opening the conversation lets its outbox go.
      const items = await chat.items()
      const { outbox } = await chat.state()
      await chat.expectSound()
      for (const { item } of facts.filter((fact) => fact.item)) expect(items[item.seq]).toEqual(item)
      const kept = [...items, ...outbox].map(({ text }) => text)
      const sent = facts.flatMap((fact) => fact.sent ?? [])
      expect(kept.filter((text) => sent.includes(text))).toEqual(sent)
      await chat.service.close()
    }
    if (process.env.KILLS) console.info('Killed during:', interrupted)
  },
)
