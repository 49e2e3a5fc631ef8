import type { EventFrame } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import { counted, note } from './terminal.ts'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'

function progressIn({ event }: EventFrame): string | undefined {
  if (event.type === 'import')
    return `${Math.floor(event.progress.done * 100)}%, ${counted(event.progress.conversations, 'conversation')}`
  const stage = event.type === 'item' && event.item.role === 'compaction' && event.item.compaction.stage
  return stage ? `stage ${stage.index} of at most ${stage.maxStages}` : undefined
}

/** Shows on stderr how slow work is going: in place in a terminal, and elsewhere as a line when that changes. */
export async function withProgress<Result>(
  service: Service,
  label: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const { stderr } = process
  const started = performance.now()
  let ticks = 0
  let status = label
  let logged = ''
  const unsubscribe = service.subscribe((frame) => {
    const progress = progressIn(frame)
    if (progress) status = `${label}: ${progress}`
  })

  function draw(): void {
    const seconds = Math.floor((performance.now() - started) / 1000)
    const line = `${SPINNER[ticks++ % SPINNER.length]} ${status} (${seconds} s)`
    stderr.cursorTo(0)
    stderr.write(line.slice(0, (stderr.columns || 80) - 1))
    stderr.clearLine(1)
  }
  function log(): void {
    if (status !== logged) note((logged = status))
  }

  const timer = stderr.isTTY ? setInterval(draw, 120) : setInterval(log, 2000)
  try {
    return await work()
  } finally {
    unsubscribe()
    clearInterval(timer)
    if (ticks > 0) {
      stderr.cursorTo(0)
      stderr.clearLine(0)
    }
  }
}
