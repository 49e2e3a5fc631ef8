import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { type RecordedRequest, startModelServer } from '../mocks/model-server.ts'
import { pleatIn } from './run-pleat.ts'

// Each message starts with a mark of its own, and each summary is a mark and a few of its words, so a request shows what it holds.
const filler = (turn: number, words: number) =>
  Array.from({ length: words + ((turn * 37) % words) }, (_, i) => `item${(turn * 13 + i * 7) % 211}`).join(
    ' ',
  )
const question = (turn: number) => `[U${turn}] What about ${filler(turn, 12)}?`
const answer = (turn: number) => `[A${turn}] Consider ${filler(turn, 24)}.`
const marksIn = (text: string): string[] => text.match(/\[[UA]\d+\]/g) ?? []
const summariesIn = (text: string): string[] => text.match(/\[S\d+\]/g) ?? []
const isSummaryCall = (request: RecordedRequest) => request.model === 'summarizer'
const isCompression = (request: RecordedRequest) => marksIn(request.text).length === 0
const withoutRecall = (text: string) => text.replace(/<recalled>[^]*?<\/recalled>/g, '')
const turnOf = (request: RecordedRequest) => Number(/\d+/.exec(marksIn(request.text).at(-1)!)![0])

test('F1, F4, H2: 200 turns in a 4,096-token window, through manual compactions and restarts', async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'pleat-long-'))
  onTestFinished(() => rm(dataDir, { recursive: true }))
  const pleat = pleatIn(dataDir)

  /** The messages that each record stands for: those that its writer was shown, or those of the records that it replaces. */
  const folded = new Map<string, string[]>()
  const foldedIn = (text: string) => summariesIn(text).flatMap((summary) => folded.get(summary)!)
  await using server = await startModelServer({
    window: 4096,
    reply(request) {
      if (!isSummaryCall(request)) return answer(turnOf(request))
      const summary = `[S${folded.size}]`
      folded.set(summary, isCompression(request) ? foldedIn(request.text) : marksIn(request.text))
      const openings = request.text.match(/(?<=about )(?:item\d+ ){6}/g)!
      const words = isCompression(request)
        ? openings.filter((_, index) => index % 3 === 0)
        : openings.slice(-1)
      return `- 2026-01-01: The user asked about ${words.join('')}${summary}.`
    },
  })
  const flags = [
    '--base-url',
    server.baseUrl,
    '--model',
    'chat',
    '--summary-model',
    'summarizer',
    '--window',
    '4096',
  ]

  const turns = Array.from({ length: 200 }, (_, index) => index + 1)
  let id: string | undefined
  for (const part of [turns.slice(0, 70), turns.slice(70, 140), turns.slice(140)]) {
    if (id) expect(await pleat(['compact', id, ...flags])).toMatchObject({ status: 0, stderr: '' })
    const chat = await pleat(['chat', ...(id ? [id] : []), ...flags], {
      input: part.map(question).join('\n'),
    })
    expect(chat).toMatchObject({ status: 0, stdout: part.map((turn) => `${answer(turn)}\n`).join('') })
    id ??= /Conversation (\S+)/.exec(chat.stderr)![1]
  }

  expect(server.requests.filter(({ refused }) => refused)).toEqual([])
  const chats = server.requests.filter((request) => !isSummaryCall(request))
  expect(chats.map(turnOf)).toEqual(turns)
  const allMarks = turns.flatMap((turn) => [`[U${turn}]`, `[A${turn}]`])
  for (const [index, { text, messages }] of chats.entries()) {
    // F4: the newest message ends the request, word for word, once.
    expect(text.split(question(index + 1))).toEqual([expect.any(String), ''])
    expect(messages.at(-1)!.role).toBe('user')
    // H2: each message is folded or in the tail, never both. So no summarizer in force saw the tail (F1).
    expect([...foldedIn(text), ...marksIn(withoutRecall(text))]).toEqual(allMarks.slice(0, 2 * index + 1))
  }

  // F1, for summaries that were never used too: whole turns in a row, and never the newest.
  let newest = 0
  for (const request of server.requests) {
    if (!isSummaryCall(request)) newest = turnOf(request)
    else if (!isCompression(request)) {
      const seen = marksIn(request.text)
      expect(seen[0]).toMatch(/^\[U/)
      expect(seen).toEqual(
        allMarks.slice(allMarks.indexOf(seen[0]!), 2 * Math.min(turnOf(request), newest - 1)),
      )
    }
  }

  const [stats, exported] = await Promise.all([pleat(['stats', id!, '--json']), pleat(['export', id!])])
  const cuts: { trigger: string; outcome: string }[] = JSON.parse(stats.stdout)
  expect(cuts.filter(({ trigger }) => trigger === 'manual')).toHaveLength(2)
  expect(cuts.filter(({ trigger }) => trigger !== 'manual').length).toBeGreaterThan(8)
  expect(new Set(cuts.map(({ outcome }) => outcome))).toEqual(new Set(['model']))
  expect(JSON.parse(exported.stdout).map(({ content }: { content: string }) => content)).toEqual(
    turns.flatMap((turn) => [question(turn), answer(turn)]),
  )
}, 120_000)
