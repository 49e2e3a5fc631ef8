import { type ComponentType, lazy, memo, type ReactNode, Suspense } from 'react'

/** Shows `Plain` until the heavy component has loaded, and for good if it cannot load. */
function loadOnDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Plain: ComponentType<Props>,
): ComponentType<Props> {
  const Loaded: ComponentType<Props> = lazy(async () => ({ default: await load().catch(() => Plain) }))
  return memo(function OnDemand(props: Props): ReactNode {
    return (
      <Suspense fallback={<Plain {...props} />}>
        <Loaded {...props} />
      </Suspense>
    )
  })
}

export const Highlighted = loadOnDemand<{ code: string; language: string }>(
  async () => (await import('./highlighted-code.tsx')).HighlightedCode,
  ({ code }) => code,
)

export const Formula = loadOnDemand<{ source: string; display: boolean }>(
  async () => (await import('./typeset-formula.tsx')).TypesetFormula,
  ({ source }) => <code>{source}</code>,
)
