import { startWebHost } from '../../web/web-host.ts'
import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { serveUntilStopped } from '../serve-until-stopped.ts'

export function run({ port, ...flags }: Flags & { port?: number }): Promise<void> {
  return withService('write', { ...flags, generateTitles: true }, (service) =>
    serveUntilStopped(startWebHost(service, { port }), port, 'Open this address in a browser.'),
  )
}
