export { type ChannelPair, createChannelPair } from './channel-pair.ts'
export { checkGuarantees } from './check-guarantees.ts'
export {
  scriptedModel,
  type ScriptedModelOptions,
  type ScriptedReply,
  type ScriptedRequest,
} from './scripted-model.ts'
