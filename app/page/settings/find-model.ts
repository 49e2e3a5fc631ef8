import type { ModelRef, Provider } from 'pleat-chat/store'

/** The provider that a choice of model names, unless it was removed, and what it lists of that model. */
export function findModel(
  providers: Provider[],
  ref: ModelRef | undefined,
): { provider?: Provider; info?: Provider['models'][number] } {
  const provider = ref && providers.find(({ id, formerIds }) => [id, ...formerIds].includes(ref.providerId))
  return { provider, info: provider?.models.find(({ id }) => id === ref?.modelId) }
}
