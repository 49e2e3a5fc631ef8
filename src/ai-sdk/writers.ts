import { ModelLimits, type LearnedStore } from '../context/model-limits.ts'
import type { ModelProfile } from '../context/model-profile.ts'
import type { RequestInputs } from '../context/request-context.ts'
import {
  SCRIPTED_PROVIDER,
  type Summarizer,
  type SummaryReply,
  type SummaryWriter,
} from '../context/summarizer.ts'
import { featuresNamedIn, refusalWords } from '../failures/refused-feature.ts'
import { callModel } from './call-model.ts'
import type { CallOptions, ModelObject } from './model.ts'
import { withoutSystemRole } from './prompt.ts'

/** A model may think for a minute, and a local one needs time to read, before its first word. */
const SILENCE_MS = 60_000
const READING_MS_PER_CHARACTER = 20

type Model = ModelProfile & { languageModel: ModelObject }

function isCallable(model: ModelProfile): model is Model {
  return 'languageModel' in model
}

type SummaryCall = Pick<CallOptions, 'prompt' | 'reasoning'>

/** The call without what the server refused by name, if that changes it. A host's own model has no such fallback. */
function afterRefusal(call: SummaryCall, error: unknown): SummaryCall | undefined {
  const refused = featuresNamedIn(refusalWords(error) ?? '')
  if (call.reasoning && refused.includes('effort')) return { ...call, reasoning: undefined }
  const hasSystem = call.prompt[0]?.role === 'system'
  return hasSystem && refused.includes('system-role')
    ? { ...call, prompt: withoutSystemRole(call.prompt) }
    : undefined
}

function modelSummarizer(model: ModelObject): Summarizer {
  return async ({ instructions, prompt, maxOutputTokens, signal }) => {
    const silenceMs = SILENCE_MS + prompt.length * READING_MS_PER_CHARACTER
    const send = async (call: SummaryCall): Promise<SummaryReply> => {
      let text = ''
      try {
        const options = { ...call, maxOutputTokens, abortSignal: signal }
        const { reason, usage } = await callModel(model, options, silenceMs, (part) => {
          if (part.type === 'text-delta') text += part.delta
        })
        return { text, cutOff: reason === 'cut-off', inputTokens: usage?.input }
      } catch (error) {
        const plainer = afterRefusal(call, error)
        if (plainer) return send(plainer)
        throw error
      }
    }
    return send({
      prompt: [
        { role: 'system', content: instructions },
        { role: 'user', content: [{ type: 'text', text: prompt.toWellFormed() }] },
      ],
      // A model that thinks by default would spend the whole output limit on it.
      reasoning: 'none',
    })
  }
}

/** Who writes and who compresses summaries: the host's summarizer, else the summary model, else the chat model. */
export function chooseWriters(
  choice: { chat: ModelProfile | Model; summary?: Model; compression?: Model; summarizer?: Summarizer },
  learned: LearnedStore,
): Pick<RequestInputs, 'writer' | 'compressor'> {
  const writerOf = (model: Model): SummaryWriter => ({
    summarize: modelSummarizer(model.languageModel),
    modelLimits: new ModelLimits(model, learned),
    trusted: model.languageModel.provider === SCRIPTED_PROVIDER,
  })
  const model = choice.summary ?? choice.chat
  const compressor = choice.compression && writerOf(choice.compression)
  if (!choice.summarizer) return { writer: isCallable(model) ? writerOf(model) : undefined, compressor }
  // It may call any model, so what its errors teach is kept apart from the chat model's limits.
  const profile = {
    ...model,
    key: `summarizer ${model.key}`,
    name: 'summarizer',
    concurrency: 'parallel' as const,
  }
  return {
    writer: { summarize: choice.summarizer, modelLimits: new ModelLimits(profile, learned), trusted: true },
    compressor,
  }
}
