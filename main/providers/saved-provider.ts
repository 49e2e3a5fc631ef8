import { truncatesSilently } from './loaded-windows.ts'
import { withFamilyWindow } from './model-families.ts'
import {
  type Listing,
  type ModelSettings,
  type ServedModel,
  servedModel,
  withSettings,
} from './served-model.ts'

/** A provider as the database holds it: never with its key. */
export interface SavedProvider extends Listing {
  id: string
  formerIds?: string[]
  presetId: string
  name: string
  hasStoredKey: boolean
  /** The user entered a key for it, so a request without one would only be refused. */
  needsKey?: boolean
  /** It came from a backup, and is sent nothing until the user confirms it. */
  unconfirmed?: boolean
  /** Models that the user named and the server may not list. */
  added: string[]
  /** What the user set for each model. */
  limits: (ModelSettings & { modelId: string })[]
}

/** A model with the user's settings applied. One that is no longer listed is left for the server to refuse. */
export function modelOf(provider: SavedProvider, model: ServedModel | string): ServedModel {
  const listed =
    typeof model === 'string' ? (provider.models.find(({ id }) => id === model) ?? servedModel(model)) : model
  const served = provider.localKind ? listed : withFamilyWindow(listed, provider.presetId)
  const { window = 0, ...settings }: ModelSettings =
    provider.limits.find(({ modelId }) => modelId === served.id) ?? {}
  // Such a server would not refuse what is too large, so a window above the loaded one could never be corrected.
  const isFirm = truncatesSilently(provider.localKind) && served.windowSource === 'server'
  return withSettings(served, {
    ...settings,
    window: isFirm && window > (served.window ?? 0) ? undefined : window,
  })
}

export function withModelSettings(
  provider: SavedProvider,
  modelId: string,
  changes: ModelSettings,
): SavedProvider {
  const earlier = provider.limits.find((each) => each.modelId === modelId)
  const others = provider.limits.filter((each) => each !== earlier)
  return { ...provider, limits: [...others, { ...earlier, ...changes, modelId }] }
}

/** The new list, with the models that the user added and the windows of those that have since been unloaded. */
export function mergeModels(listed: ServedModel[], earlier: ServedModel[], added: string[]): ServedModel[] {
  const seen = new Map(
    earlier.filter((model) => model.windowSource === 'server').map((model) => [model.id, model]),
  )
  const unlisted = added.filter((id) => !listed.some((model) => model.id === id)).map((id) => servedModel(id))
  return [...listed, ...unlisted].map((model) =>
    model.windowSource === 'server' ? model : (seen.get(model.id) ?? model),
  )
}

const SPECIALISED = /-pro\b|research|search|codex|preview|guard/

/** A general model whose window is known, which on a local server is one that is loaded. */
export function firstChoice({ models }: SavedProvider): string {
  const general = models.filter((model) => !SPECIALISED.test(model.id))
  return (general.find((model) => model.windowSource !== 'assumed') ?? general[0] ?? models[0])?.id ?? ''
}
