import { countOf, FailureNotice, useAttempt, useChatStore, WINDOW_SOURCES } from 'pleat-chat/react'
import type { ModelRef, Provider, Settings } from 'pleat-chat/store'
import { Fragment, type ReactNode, useState } from 'react'
import { Field, Form } from '../form.tsx'
import { ModelSelect } from '../model-select.tsx'
import { findModel } from './find-model.ts'
import { enteredIn, ReplyFields } from './reply-fields.tsx'

export function DefaultModel({ settings }: { settings: Settings }): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()
  return (
    <>
      {settings.hostModel && (
        <p className="pleat-notice">
          Pleat was started with {settings.hostModel}, which answers in place of the choices here.
        </p>
      )}
      <label className="pleat-field">
        Default model
        <ModelSelect
          className="pleat-input"
          value={settings.defaultModel}
          onChange={(model) => run(() => store.call('chooseModels', { defaultModel: model ?? undefined }))}
        />
      </label>
      <FailureNotice failure={failure} />
    </>
  )
}

export function Models({ settings }: { settings: Settings }): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()
  const [chosen, setChosen] = useState<ModelRef | null>(null)
  const limited = chosen ?? settings.defaultModel
  const { info } = findModel(settings.providers, limited)
  if (settings.providers.length === 0) return <p className="pleat-quiet">Add a provider first.</p>
  return (
    <>
      <DefaultModel settings={settings} />
      <label className="pleat-field">
        Summary model
        <ModelSelect
          className="pleat-input"
          none="The conversation's own model"
          value={settings.summaryModel}
          onChange={(summaryModel) => run(() => store.call('chooseModels', { summaryModel }))}
        />
        <span className="pleat-quiet">Writes the summaries. A smaller model does it for less.</span>
      </label>
      <FailureNotice failure={failure} />
      <div className="card pleat-stack">
        <label className="pleat-field">
          Limits and defaults of
          <ModelSelect className="pleat-input" value={limited} onChange={setChosen} />
        </label>
        {limited && info && (
          <Fragment key={JSON.stringify(limited)}>
            <Limits model={limited} info={info} />
            <Defaults model={limited} info={info} />
          </Fragment>
        )}
      </div>
    </>
  )
}

interface OneModel {
  model: ModelRef
  info: Provider['models'][number]
}

function Defaults({ model, info }: OneModel): ReactNode {
  const store = useChatStore()
  const [isSaved, setSaved] = useState(false)
  return (
    <Form
      action="Save defaults"
      status={isSaved ? 'Saved.' : 'For conversations that set none of their own.'}
      onChange={() => setSaved(false)}
      onSubmit={(field) =>
        store.call('setModelDefaults', { model, ...enteredIn(field) }).then(() => setSaved(true))
      }
    >
      <ReplyFields value={info} />
    </Form>
  )
}

function Limits({ model, info }: OneModel): ReactNode {
  const store = useChatStore()

  const save = (window: number | null, maxOutput: number | null): Promise<unknown> =>
    store.call('setModelLimits', { model, window, maxOutput })
  return (
    <Form
      key={`${info.window} ${info.maxOutput}`}
      action="Save limits"
      alternatives={{ Reset: () => save(null, null) }}
      status={
        info.window
          ? `The window is ${countOf(info.window, 'token')}, ${WINDOW_SOURCES[info.windowSource]}.`
          : 'The window is not known, so a small one is assumed.'
      }
      onSubmit={(field) => save(Number(field('window')) || null, Number(field('maxOutput')) || null)}
    >
      <div className="pair">
        <Field
          label="Window"
          name="window"
          type="number"
          min={512}
          placeholder={String(info.window ?? '')}
          defaultValue={info.windowSource === 'user' ? info.window : undefined}
        />
        <Field label="Longest reply" name="maxOutput" type="number" min={1} defaultValue={info.maxOutput} />
      </div>
    </Form>
  )
}
