import { note } from './terminal.ts'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'

/** Shows `status()` on stderr while slow work runs: in place in a terminal, and elsewhere as a line when it changes. */
export async function withProgress<Result>(status: () => string, work: Promise<Result>): Promise<Result> {
  const { stderr } = process
  const started = performance.now()
  let ticks = 0
  let logged = ''

  function draw(): void {
    const seconds = Math.floor((performance.now() - started) / 1000)
    const line = `${SPINNER[ticks++ % SPINNER.length]} ${status()} (${seconds} s)`
    stderr.cursorTo(0)
    stderr.write(line.slice(0, (stderr.columns || 80) - 1))
    stderr.clearLine(1)
  }
  function log(): void {
    if (status() !== logged) note((logged = status()))
  }

  const timer = stderr.isTTY ? setInterval(draw, 120) : setInterval(log, 2000)
  try {
    return await work
  } finally {
    clearInterval(timer)
    if (ticks > 0) {
      stderr.cursorTo(0)
      stderr.clearLine(0)
    }
  }
}
