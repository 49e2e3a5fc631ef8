import { setImmediate as tick } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { bodyOf, isMessage } from '../../src/history/item.ts'
import { attach } from '../service/upload.ts'
import { marksIn, RULE, WITHDRAWAL } from './actors.ts'
import { World } from './world.ts'

type Move = (world: World, conversationId: string) => unknown

function anySeq(world: World, id: string, role?: string) {
  const { history } = world.files.thread(id)
  const items = history
    .read(0, history.length)
    .filter((item) => (role ? item.role === role : isMessage(item)))
  return items.length > 0 ? world.dice.pick(items).seq : 0
}

function message({ actors, dice, window }: World) {
  const text = actors.text(dice.pick([4, 30, 30, 120, 120, window / 5, dice.chance(0.3) ? window * 0.6 : 60]))
  return dice.chance(0.15) ? `${actors.text(0)}. ${dice.pick([RULE, WITHDRAWAL, 'Did I say French?'])}` : text
}

function send(world: World, conversationId: string, attachmentIds?: string[]) {
  const text = message(world)
  world.call('send', { conversationId, text, attachmentIds }, () => {
    const { acknowledged } = world.referee
    acknowledged.set(conversationId, [...(acknowledged.get(conversationId) ?? []), marksIn(text)[0]!])
  })
}

async function rest(world: World) {
  await world.settle()
  await world.referee.checkRest()
}

const moves: [name: string, weight: number, move: Move][] = [
  ['send', 16, (world, id) => send(world, id)],
  ['chat', 24, (world, id) => (send(world, id), rest(world))],
  ['release', 8, (world) => world.actors.release()],
  ['rest', 5, rest],
  [
    'mood',
    3,
    (world) => (world.actors.summaryMood = world.dice.pick(['well', 'well', 'flaky', 'down'] as const)),
  ],
  ['stop', 3, (world, conversationId) => world.call('stop', { conversationId })],
  ['send queued', 1, (world, conversationId) => world.call('sendQueued', { conversationId })],
  ['retry', 2, (world, conversationId) => world.call('retry', { conversationId })],
  ['regenerate', 2, (world, id) => world.call('regenerate', { conversationId: id, seq: anySeq(world, id) })],
  [
    'edit',
    2,
    (world, id) =>
      world.call('edit', { conversationId: id, seq: anySeq(world, id, 'user'), text: message(world) }),
  ],
  [
    'undo',
    2,
    (world, conversationId) => {
      world.referee.askedForRedo = true
      world.call('undoCompaction', { conversationId })
    },
  ],
  [
    'redo',
    1,
    (world, conversationId) => {
      world.referee.askedForRedo = true
      world.call('redoCompaction', { conversationId })
    },
  ],
  ['cancel', 1, (world, conversationId) => world.call('cancelCompaction', { conversationId })],
  ['new conversation', 2, (world) => world.create()],
  [
    'continue',
    1,
    async (world, conversationId) => {
      await rest(world)
      world.actors.release(true)
      await world.adopt(await world.service.call('continueConversation', { conversationId }))
      world.actors.hold()
    },
  ],
  [
    'move',
    2,
    async (world, id) => {
      await rest(world)
      const { side, projectId } = world.files.thread(id).conversation
      const conversationIds = [side?.parentId ?? id]
      await world.service.call('moveConversations', {
        conversationIds,
        projectId: projectId ? null : world.projectId,
      })
      world.referee.prefixMayChange()
    },
  ],
  [
    'edit summary',
    1,
    (world, conversationId) => world.call('editSummary', { conversationId, summary: '- mine\n- also mine' }),
  ],
  ['pin', 2, (world, id) => world.call('pin', { conversationId: id, seq: anySeq(world, id) })],
  ['type', 2, (world, conversationId) => world.call('saveDraft', { conversationId, text: 'typing' })],
  ['reconnect', 2, (world) => world.reconnect()],
  ['crash', 2, (world) => world.restart('crash')],
  [
    'switch model',
    2,
    (world) => (world.switchModel(), world.restart(world.dice.pick(['close', 'crash'] as const))),
  ],
  [
    'window',
    1,
    (world, conversationId) =>
      world.call('updateConversation', { conversationId, window: world.dice.pick([2048, null]) }),
  ],
  [
    'auto',
    1,
    (world, conversationId) =>
      world.call('updateConversation', { conversationId, autoCompact: world.dice.chance(0.6) }),
  ],
  [
    'compact',
    5,
    (world, conversationId) => {
      const { dice } = world
      const upToSeq = dice.chance(0.3) ? anySeq(world, conversationId) : undefined
      const fold = {
        conversationId,
        upToSeq,
        quick: dice.chance(0.2),
        focus: dice.chance(0.2) ? 'the harbour' : undefined,
      }
      if (dice.chance(0.75)) return world.call('compact', fold)
      world.call('previewCompaction', fold, ({ previewId }) =>
        world.call('applyPreview', { conversationId, previewId }),
      )
    },
  ],
  [
    'attach',
    2,
    async (world, id) => {
      const text = world.actors.text(world.dice.pick([50, 400, world.window * 2]))
      send(world, id, [await attach(world.service, 'notes.txt', text)])
    },
  ],
  [
    'unpin',
    1,
    (world, conversationId) => {
      const pin = world.store.getState().threads[conversationId]?.context.pins[0]
      if (pin) world.call('unpin', { conversationId, pinId: pin.id })
    },
  ],
  [
    'withdraw',
    2,
    (world, conversationId) => {
      const queued = world.store.getState().threads[conversationId]?.outbox[0]
      if (!queued) return
      world.referee.excused.add(marksIn(queued.text)[0]!)
      world.call('withdraw', { conversationId, queuedId: queued.id })
    },
  ],
  [
    'switch fork',
    2,
    (world, conversationId) => {
      const fork = world.store.getState().threads[conversationId]?.forks.at(-1)
      if (fork)
        world.call('switchFork', { conversationId, seq: fork.seq, index: world.dice.below(fork.count) })
    },
  ],
  [
    'side',
    3,
    async (world, conversationId) => {
      if (world.files.thread(conversationId).conversation.side)
        return world.call('promoteSide', { conversationId })
      const seq =
        world.dice.chance(0.5) && world.files.thread(conversationId).history.length > 0
          ? anySeq(world, conversationId)
          : undefined
      const side = await world.service.call('startSide', { conversationId, seq }).catch(() => {})
      if (side) await world.adopt(side)
    },
  ],
  [
    'restart at rest',
    2,
    async (world, conversationId) => {
      await rest(world)
      const inspect = () =>
        world.service
          .call('inspect', { conversationId, next: 'What about the harbour ticket?' })
          .then(({ messages, parts, recalled }) => ({ messages, parts, recalled }))
          .catch((error: Error) => error.message)
      const before = await inspect()
      await world.restart('crash')
      if (!isDeepStrictEqual(before, await inspect()))
        world.referee.blame('H3: the next request changed with a restart')
    },
  ],
  [
    'delete message',
    2,
    async (world, conversationId) => {
      await rest(world)
      const { history, conversation } = world.files.thread(conversationId)
      const [item] = history.read(anySeq(world, conversationId), history.length)
      if (!item || !isMessage(item) || item.seq < (conversation.side?.inherited ?? 0)) return
      world.log.push(`  ${item.role} at ${item.seq}`)
      for (const mark of marksIn(bodyOf(item))) world.referee.excused.add(mark)
      await world.service.call('deleteItem', { conversationId, seq: item.seq })
      await world.settle()
      // An edit of the message has its own copy of the attachments, so only the typed text must be gone.
      world.referee.prefixMayChange()
      await world.referee.checkErased(item.role === 'tool' && item.sources ? [] : marksIn(item.text))
    },
  ],
  [
    'delete conversation',
    1,
    async (world, conversationId) => {
      const sides = world.files.tables.conversations.sidesOf(conversationId)
      if (world.conversations.size <= 1 + sides.length) return
      for (const { id } of [...sides, { id: conversationId }]) world.conversations.delete(id)
      await world.service.call('deleteConversation', { conversationId })
      world.referee.prefixMayChange()
    },
  ],
]

const deck = moves.flatMap((move) => Array.from({ length: move[1] }, () => move))

/** Plays one seed, checking the guarantees after each step. A failure names the seed and lists the moves. */
export async function simulate(seed: number, steps = 30) {
  const world = new World(seed)
  try {
    await world.start()
    for (let step = 0; step < steps; step++) {
      const [name, , move] = world.dice.pick(deck)
      const id = world.dice.pick([...world.conversations])
      world.log.push(`${step}. ${name} on ${id.slice(0, 4)}, window ${world.window}`)
      await move(world, id)
      for (let ticks = world.dice.below(6); ticks >= 0; ticks--) await tick()
      await world.referee.checkStep()
    }
    await rest(world)
    await world.close()
    await world.referee.checkBackup()
    world.referee.checkFiles()
  } catch (error) {
    throw new Error(`Seed ${seed}: ${(error as Error).message}\n${world.log.join('\n')}`, { cause: error })
  } finally {
    await world.stop()
  }
}
