import type { ServedModel } from './served-model.ts'

/** The smallest window among each family's recent models. Open weights count only at their maker, who serves them whole. */
const FAMILIES: { name: RegExp; window: number; only?: string }[] = [
  { name: /^(?:chat)?gpt-[\w.]+-(?:chat|latest)/, window: 128_000 },
  { name: /^gpt-(?:[5-9]|[12]\d\b)/, window: 272_000 },
  { name: /^gpt-4[o.]/, window: 128_000 },
  { name: /^(?:o[1-9]\b|codex-)/, window: 200_000 },
  { name: /^claude-/, window: 200_000 },
  { name: /^gemini-/, window: 1_000_000 },
  { name: /^grok-/, window: 131_072 },
  { name: /^deepseek-/, window: 128_000, only: 'deepseek' },
  { name: /stral\b/, window: 128_000, only: 'mistral' },
]

/** For a hosted model that neither its server nor the catalogue knows the window of, as with any new one. */
export function withFamilyWindow(model: ServedModel, presetId: string): ServedModel {
  if (model.window) return model
  const id = model.id.toLowerCase().replace(/^.*\/|^ft:/, '')
  const family = FAMILIES.find(({ name, only = presetId }) => only === presetId && name.test(id))
  return family ? { ...model, window: family.window, windowSource: 'catalogue' } : model
}
