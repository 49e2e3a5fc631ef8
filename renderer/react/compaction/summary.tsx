import type { ReactNode } from 'react'
import type { Provenance } from '../../../src/history/records.ts'
import { STATE_HEADING } from '../../../src/memory/summary/sections.ts'
import type { CompactionDetail } from '../../../src/protocol/context-views.ts'
import { AUTHORS, countOf } from '../wording.ts'

const WHY_QUICK: Record<NonNullable<Provenance['reason']>, string> = {
  erased: 'a message that the last summary drew on was deleted',
  'no-model': 'no model is connected',
  asked: 'you asked for it',
  outage: 'the model did not answer',
  'turn-too-large': 'a turn was too large for the model',
  'too-long': 'there was more than the model could read in one run',
  unresolved: 'the folded messages could not be identified',
}

function describe({ author, model, reason, focus, bound }: Provenance): string {
  const origin = {
    model: `written by ${model ?? 'the model'}`,
    quick: `sentences picked without a model${reason ? `, because ${WHY_QUICK[reason]}` : ''}`,
    user: 'your changes are kept through later compactions',
  }[author]
  const fitted =
    bound.outcome === 'within' ? '' : `, ${bound.outcome} to fit from ${countOf(bound.before, 'token')}`
  return `${AUTHORS[author]}: ${origin}. ${countOf(bound.after, 'token')}${fitted}.${focus ? ` Focus: ${focus}` : ''}`
}

/** The summary exactly as the model reads it, under a line that says who wrote it. */
export function Summary({
  detail: { summary, provenance, works = [] },
}: {
  detail: CompactionDetail
}): ReactNode {
  if (!summary) return <p className="pleat-quiet">No messages are folded, so there is no summary.</p>
  return (
    <>
      {provenance && <p className="pleat-quiet">{describe(provenance)}</p>}
      <div className="pleat-summary" role="group" aria-label="Summary" tabIndex={0}>
        {summary.split('\n').map((record, index) => (
          <p key={index} dir="auto">
            {record === STATE_HEADING ? <b>{record}</b> : record}
          </p>
        ))}
        {works.length > 0 && (
          <p>
            <b>Works, listed by Pleat:</b>
          </p>
        )}
        {works.map((line, index) => (
          <p key={index} dir="auto">
            {line}
          </p>
        ))}
      </div>
    </>
  )
}
