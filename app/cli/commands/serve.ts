import { startWebHost } from '../../web/web-host.ts'
import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { note, print } from '../terminal.ts'

export function serve(flags: Flags & { port?: number }): Promise<void> {
  return withService('write', flags, async (service) => {
    const host = await startWebHost(service, { port: flags.port }).catch((error: NodeJS.ErrnoException) => {
      if (error.syscall !== 'listen') throw error
      const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`
      throw new Error(`Port ${flags.port ?? 0} ${cause}. Give another, or leave out --port.`)
    })
    // Ctrl+C can arrive twice, since npm passes on what the terminal has already sent.
    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve)
    })
    print(`${host.url}\n`)
    if (process.stderr.isTTY) note('Open this address in a browser. Ctrl+C stops Pleat.')
    await stopped
    await host.close()
  })
}
