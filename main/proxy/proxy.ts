/** The options of `startProxy`. */
export interface ProxyOptions {
  /** The OpenAI-compatible server that requests are passed on to. */
  baseUrl: string
  /** For every model. Left out, each model's comes from the server or else the catalogue. */
  window?: number
  maxOutput?: number
  /** Another model on that server, to write the summaries. */
  summaryModel?: string
  /** Where it keeps its summaries, in `proxy.db`. */
  dataDir: string
  /** Default: 7532, or a free one if that is taken. */
  port?: number
  /** Gets one line for each compaction, with no conversation text. */
  log?: (line: string) => void
}

/** A running proxy. */
export interface Proxy {
  /** The base URL to give a client. It ends in `/v1`. */
  url: string
  close(): Promise<void>
}

/** Serves an OpenAI-compatible address on loopback, behind which no chat ever outgrows its window. */
export async function startProxy(options: ProxyOptions): Promise<Proxy> {
  // Loaded on use, so that no other command waits for it.
  return (await import('./server.ts')).serve(options)
}
