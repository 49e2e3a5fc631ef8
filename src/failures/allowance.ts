import type { ProviderFault } from './classify.ts'

/** With less room than this, a reply is not worth asking for. */
const SHORTEST_REPLY = 64
/** A request that took the whole of a cap would have to wait until nothing else had been sent for a minute. */
const SHARE_ASKED = 0.75
/**
 * A smaller allowance is not relied on, and the server is asked again. Credit runs low just before it is topped up,
 * and replies must not stay short after that.
 */
const LEAST_RELIED_ON = { credit: 4096, cap: 512 }

export const ALLOWANCE_LASTS_MS = 60 * 60 * 1000

/** The output that an account's credit, or its cap per minute, covered when a request was last refused for it. */
export interface Allowance {
  outputTokens: number
  /** The raw size of that request, under a cap that input and output share. */
  besideTokens?: number
  at: number
}

export function allowanceIn(
  { affordableOutput, excessTokens }: ProviderFault,
  rawTokens: number,
  maxOutputTokens: number,
): Allowance | undefined {
  const at = Date.now()
  if (excessTokens) return { outputTokens: maxOutputTokens - excessTokens, besideTokens: rawTokens, at }
  return affordableOutput && affordableOutput < maxOutputTokens
    ? { outputTokens: affordableOutput, at }
    : undefined
}

/** The output limit for sending the refused request again, if a reply is still worth asking for. */
export function outputForResending({ outputTokens }: Allowance): number | undefined {
  return outputTokens < SHORTEST_REPLY
    ? undefined
    : Math.max(SHORTEST_REPLY, Math.floor(SHARE_ASKED * outputTokens))
}

/** The output limit that spares a later request the same refusal. `scale` is the provider's tokens for each raw one. */
export function outputAllowed(allowance: Allowance | undefined, rawTokens: number, scale: number): number {
  if (!allowance) return Infinity
  const { outputTokens, besideTokens } = allowance
  const output = Math.floor(SHARE_ASKED * (outputTokens - scale * (rawTokens - (besideTokens ?? rawTokens))))
  return output < LEAST_RELIED_ON[besideTokens === undefined ? 'credit' : 'cap'] ? Infinity : output
}
