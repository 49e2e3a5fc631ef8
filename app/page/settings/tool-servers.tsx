import { Button, countOf, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { ToolServer } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Check, Form } from '../form.tsx'
import { RemoveButton } from './remove-button.tsx'
import { ToolServerForm } from './tool-server-form.tsx'

export function ToolServers({ servers }: { servers: ToolServer[] }): ReactNode {
  return (
    <>
      {servers.map((server) => (
        <Server key={server.name} server={server} />
      ))}
      <ToolServerForm />
    </>
  )
}

function Server({ server }: { server: ToolServer }): ReactNode {
  const { name, target, status, tools } = server
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const [editing, setEditing] = useState(false)
  return (
    <div className="card pleat-stack" role="group" aria-label={name}>
      <div className="pleat-spread">
        <div>
          <b>{name}</b>
          <p className="pleat-quiet">
            {target} · {status === 'ready' ? countOf(tools.length, 'tool') : status}
          </p>
        </div>
        <div className="pleat-buttons">
          {status === 'failed' && (
            <Button disabled={pending} onClick={() => run(() => store.call('retryToolServer', { name }))}>
              Retry
            </Button>
          )}
          <Button aria-expanded={editing} onClick={() => setEditing(!editing)}>
            Edit
          </Button>
          <RemoveButton name={name} onRemove={() => store.call('removeToolServer', { name })}>
            Its settings, secrets and approvals are forgotten.
          </RemoveButton>
        </div>
      </div>
      <FailureNotice failure={failure ?? server.failure} />
      {server.secretsExpire && (
        <p className="pleat-notice">
          Its secrets are held until Pleat stops. To keep it working after that, write each as {'${NAME}'} and
          set that variable.
        </p>
      )}
      {editing ? (
        <ToolServerForm server={server} onDone={() => setEditing(false)} />
      ) : status === 'unconfirmed' ? (
        <Confirmation server={server} />
      ) : (
        <AllowedTools tools={tools} />
      )}
    </div>
  )
}

function AllowedTools({ tools }: Pick<ToolServer, 'tools'>): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()
  return (
    <>
      {tools.length > 0 && <p className="pleat-quiet">Run without asking:</p>}
      {tools.map(({ name, description, allowed }) => (
        <label key={name} className="pleat-check tool" title={description}>
          <input
            type="checkbox"
            checked={allowed}
            onChange={() => run(() => store.call('allowTool', { name, allowed: !allowed }))}
          />
          <code>{name}</code> <span className="pleat-quiet">{description}</span>
        </label>
      ))}
      <FailureNotice failure={failure} />
    </>
  )
}

/** Shows all that would run, since a backup may come from anyone. */
function Confirmation({ server: { name, json, tools } }: { server: ToolServer }): ReactNode {
  const store = useChatStore()
  return (
    <Form
      action="Confirm and start"
      onSubmit={(field) => store.call('confirmToolServer', { name, keepAllowed: !!field('keepAllowed') })}
    >
      <p className="pleat-notice">
        This came from a backup and has not been started. A command runs on this computer, with your rights:
        confirm it only if you set it up.
      </p>
      {json && <pre className="pleat-plain">{json}</pre>}
      {tools.length > 0 && (
        <Check name="keepAllowed">
          Let these run without asking, as before: {tools.map((tool) => tool.name).join(', ')}
        </Check>
      )}
    </Form>
  )
}
