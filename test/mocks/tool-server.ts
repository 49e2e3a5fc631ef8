// A real MCP server. Run as a program it speaks stdio; `startToolServer` serves the same tools over HTTP.
import type { IncomingHttpHeaders } from 'node:http'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import * as z from 'zod'
import { listen, sendJson } from './http-server.ts'

const say = (text: string) => ({ content: [{ type: 'text' as const, text }] })
const never = () => new Promise<never>(() => {})

function createServer(): McpServer {
  const server = new McpServer({ name: 'mock', version: '1' })
  server.registerTool(
    'add',
    { description: 'Adds two numbers.', inputSchema: { a: z.number(), b: z.number() } },
    ({ a, b }) => say(String(a + b)),
  )
  server.registerTool(
    'repeat',
    { description: 'Repeats a text.', inputSchema: { text: z.string(), times: z.number() } },
    ({ text, times }) => say(text.repeat(times)),
  )
  server.registerTool('fail', { description: 'Always fails.' }, () => ({
    ...say('It went wrong.'),
    isError: true,
  }))
  server.registerTool('hang', { description: 'Never answers.' }, never)
  return server
}

function addFaultyTools(server: McpServer): void {
  server.registerTool('env', { inputSchema: { name: z.string() } }, ({ name }) =>
    say(process.env[name] ?? 'unset'),
  )
  server.registerTool('pid', {}, () => say(String(process.pid)))
  server.registerTool('picture', {}, () => ({
    content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }],
  }))
  server.registerTool('crash', {}, () => {
    console.error(`Crashed with ${process.env.API_TOKEN}`)
    process.exit(1)
  })
  server.registerTool('flood', { inputSchema: { text: z.string() } }, async ({ text }) => {
    for (;;) await new Promise((resolve) => process.stdout.write(text.repeat(1000), resolve))
  })
  server.registerTool('grow', {}, () => {
    server.registerTool('new.tool', {}, () => say('New.'))
    return say('Grown.')
  })
}

/** An `mcpServers` entry with the tools add, repeat, fail and hang. Add `--faulty` to its arguments for more. */
export const stdioToolServer = { command: process.execPath, args: [import.meta.filename] }

export async function startToolServer(options: { token?: string; redirectsTo?: string } = {}) {
  const headers: IncomingHttpHeaders[] = []
  let legacy: SSEServerTransport | undefined
  const server = await listen(async (request, response) => {
    headers.push(request.headers)
    if (options.token && request.headers.authorization !== `Bearer ${options.token}`) {
      return sendJson(response, 401, { error: `Refused ${request.headers.authorization}` })
    }
    if (options.redirectsTo && request.url === '/mcp')
      return response.writeHead(307, { location: options.redirectsTo }).end()
    if (request.url === '/sse')
      return createServer().connect((legacy = new SSEServerTransport('/messages', response)))
    if (request.url?.startsWith('/messages')) return legacy?.handlePostMessage(request, response)
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
    await createServer().connect(transport)
    await transport.handleRequest(request, response)
  })
  return { ...server, url: `${server.origin}/mcp`, headers }
}

if (import.meta.main) {
  const server = createServer()
  if (process.argv.includes('--faulty')) addFaultyTools(server)
  await server.connect(new StdioServerTransport())
}
