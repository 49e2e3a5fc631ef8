import { useChatStore } from 'pleat-chat/react'
import type { ToolServer } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Form } from '../form.tsx'

const EXAMPLE = `{ "mcpServers": {
  "notes": { "command": "node", "args": ["notes-server.js"] },
  "docs": { "url": "https://example.com/mcp" }
} }`

/** Adds servers, or with `server` edits that one. */
export function ToolServerForm({ server, onDone }: { server?: ToolServer; onDone?: () => void }): ReactNode {
  const store = useChatStore()

  const [json, setJson] = useState(server?.json ?? '')

  async function save(): Promise<void> {
    await store.call('addToolServers', { json, replaces: server?.name })
    setJson('')
    onDone?.()
  }

  return (
    <Form action={server ? 'Save' : 'Add'} working="Connecting…" onSubmit={save} onCancel={onDone}>
      <label className="pleat-field">
        {server ? `Settings of ${server.name}` : 'Add MCP servers'}
        <textarea
          className="pleat-input json"
          required
          spellCheck={false}
          autoFocus={!!server}
          rows={server && Math.min(12, json.split('\n').length)}
          placeholder={EXAMPLE}
          value={json}
          onChange={(event) => setJson(event.target.value)}
        />
        <span className="pleat-quiet">
          {server
            ? 'A secret that you leave as [hidden] keeps its value.'
            : 'A command runs on this computer, with your rights. Each call waits for your approval unless you allow its tool.'}
        </span>
      </label>
    </Form>
  )
}
