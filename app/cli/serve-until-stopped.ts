import { note, print } from './terminal.ts'

/** Prints a server's address, with `advice` in a terminal, and closes the server at Ctrl+C. */
export async function serveUntilStopped(
  starting: Promise<{ url: string; close(): Promise<void> }>,
  port: number | undefined,
  advice: string,
): Promise<void> {
  const server = await starting.catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== 'listen') throw error
    const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`
    throw new Error(`Port ${port ?? 0} ${cause}. Give another, or leave out --port.`)
  })
  // Ctrl+C can arrive twice, since npm passes on what the terminal has already sent.
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve)
  })
  print(`${server.url}\n`)
  if (process.stderr.isTTY) note(`${advice} Ctrl+C stops Pleat.`)
  await stopped
  await server.close()
}
