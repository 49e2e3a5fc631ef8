export { type ChannelPair, createChannelPair } from '../../src/rpc/channel-pair.ts'
export { checkGuarantees } from './check-guarantees.ts'
export {
  scriptedModel,
  type ScriptedModelOptions,
  type ScriptedReply,
  type ScriptedRequest,
} from './scripted-model.ts'
