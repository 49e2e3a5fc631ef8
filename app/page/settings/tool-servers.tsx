import { countOf, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { ToolServer } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Form } from '../form.tsx'

const EXAMPLE = `{ "mcpServers": {
  "notes": { "command": "node", "args": ["notes-server.js"] },
  "docs": { "url": "https://example.com/mcp" }
} }`

export function ToolServers({ servers }: { servers: ToolServer[] }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const [json, setJson] = useState('')
  return (
    <>
      {servers.map((server) => (
        <Server key={server.name} server={server} />
      ))}
      <Form onSubmit={() => run(() => store.call('addToolServers', { json }).then(() => setJson('')))}>
        <label className="pleat-field">
          Add MCP servers
          <textarea
            className="pleat-input json"
            required
            spellCheck={false}
            placeholder={EXAMPLE}
            value={json}
            onChange={(event) => setJson(event.target.value)}
          />
          <span className="pleat-quiet">
            A command runs on this computer, with your rights. Each call waits for your approval unless you
            allow its tool.
          </span>
        </label>
        <FailureNotice failure={failure} />
        <div className="pleat-buttons" data-end>
          <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
            {pending ? 'Connecting…' : 'Add'}
          </button>
        </div>
      </Form>
    </>
  )
}

function Server({
  server: { name, target, status, failure: cause, tools },
}: {
  server: ToolServer
}): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()
  return (
    <div className="card pleat-stack" role="group" aria-label={name}>
      <div className="pleat-spread">
        <div>
          <b>{name}</b>
          <p className="pleat-quiet">
            {target} · {status === 'ready' ? countOf(tools.length, 'tool') : status}
          </p>
        </div>
        <button
          type="button"
          className="pleat-button"
          onClick={() => run(() => store.call('removeToolServer', { name }))}
        >
          Remove
        </button>
      </div>
      <FailureNotice failure={failure ?? cause} />
      {tools.length > 0 && <p className="pleat-quiet">Run without asking:</p>}
      {tools.map((tool) => (
        <label key={tool.name} className="pleat-check tool" title={tool.description}>
          <input
            type="checkbox"
            checked={tool.allowed}
            onChange={() => run(() => store.call('allowTool', { name: tool.name, allowed: !tool.allowed }))}
          />
          <code>{tool.name}</code> <span className="pleat-quiet">{tool.description}</span>
        </label>
      ))}
    </div>
  )
}
