import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { Inspection } from 'pleat-chat'
import { checkGuarantees } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { round, startChat, temporaryFolder, turns } from './chat.ts'

/** Rounds at 1 to 2 and a pin at 0, all folded. */
async function foldedChat(dataDir?: string) {
  const history = [turns(1)[0]!, ...round('r', [20]), ...turns(16).slice(1)]
  const chat = await startChat({ dataDir, history })
  await chat.call('pin', { seq: 0 })
  await chat.call('compact', { upToSeq: 20 })
  await chat.expectSound()
  return chat
}

test('checkGuarantees names what is broken in the stored state', async () => {
  const dataDir = temporaryFolder()
  const { id, service } = await foldedChat(dataDir)
  await service.close()
  const checkpoint = (path: string, value: string) =>
    `UPDATE checkpoints SET data = json_set(data, '$.${path}', ${value})`
  const cut = (path: string, value: string) => `UPDATE cuts SET data = json_set(data, '$.${path}', ${value})`
  const pin = (path: string, value: string) =>
    `UPDATE cut_pins SET pins = json_set(pins, '$[0].${path}', ${value})`
  const damage = {
    'is gone': 'DELETE FROM checkpoints',
    'H2: a folded item is a source of no checkpoint': checkpoint('sources[0].from', '1'),
    'H2: an item is a source of two': checkpoint('sources[#]', `json('{"from":0,"to":1}')`),
    B2: checkpoint('provenance.bound.after', '9999'),
    F6: checkpoint('folded[0].to', '2'),
    F2: pin('seq', '30'),
    'H4: a pin or card': pin('itemId', `'other'`),
    'H4: the cut names': cut('foldedEnd', '999'),
    H5: `UPDATE items SET data = json_set(data, '$.role', 'erased') WHERE data ->> 'seq' = 0`,
    E2: `UPDATE items SET data = json_set(data, '$.status', 'streaming') WHERE data ->> 'seq' = 3`,
    H1: `DELETE FROM items WHERE data ->> 'seq' = 5`,
  }
  for (const [line, sql] of Object.entries(damage)) {
    const copy = temporaryFolder()
    cpSync(dataDir, copy, { recursive: true })
    const database = new DatabaseSync(join(copy, 'pleat.db'))
    database.exec(sql)
    database.close()
    const damaged = await startChat({ dataDir: copy, readOnly: true }, id)
    expect((await checkGuarantees(damaged.service, id)).join('\n')).toContain(line)
  }
})

test('checkGuarantees names what is broken in the next request', async () => {
  const { id, service, items } = await foldedChat()
  const stored = await items()
  const damage: Record<string, (next: Inspection) => unknown> = {
    'R1: the request is over': (next) => (next.maxOutputTokens = 4000),
    'R1: the meter': (next) => next.parts.tail++,
    R2: (next) => (next.messages.at(-1)!.role = 'user'),
    'H2: an item is sent twice': (next) => next.itemIds[0]!.push(stored[30]!.id),
    'both folded and sent': (next) => next.itemIds[0]!.push(stored[4]!.id),
    'neither folded nor sent': (next) => next.itemIds.at(-1)!.pop(),
    F4: (next) => (next.messages.at(-2)!.content = 'Something else'),
    R6: (next) => next.recalled.push({ itemId: stored[30]!.id, seq: 30, from: 0, to: 9 }),
  }
  for (const [line, change] of Object.entries(damage)) {
    const call = async (name, input) => {
      const result = await service.call(name, input)
      if (name === 'inspect') change(result)
      return result
    }
    expect((await checkGuarantees({ call }, id)).join('\n')).toContain(line)
  }
})
