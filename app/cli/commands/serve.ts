import { startWebHost } from '../../web/web-host.ts'
import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { serveUntilStopped } from '../serve-until-stopped.ts'
import { note } from '../terminal.ts'

/** A browser keeps the page's theme and open conversation by port, so it is the same one whenever it can be. */
const USUAL_PORT = 7531

export function run({ port, ...flags }: Flags & { port?: number }): Promise<void> {
  return withService('write', { ...flags, generateTitles: true }, (service) => {
    const starting = startWebHost(service, { port: port ?? USUAL_PORT }).catch((error: unknown) => {
      if (port !== undefined) throw error
      note(`Port ${USUAL_PORT} is taken, so this run uses another.`)
      return startWebHost(service)
    })
    return serveUntilStopped(starting, port, 'Open this address in a browser.')
  })
}
