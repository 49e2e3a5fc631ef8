import { PleatError } from '../../src/failures/failure.ts'
import type { ProviderPreset } from '../../src/protocol/settings.ts'

export interface Preset extends ProviderPreset {
  /** The API that it speaks. `compatible` is chat completions; `openai` and `xai` are each one's Responses API. */
  wire: 'openai' | 'xai' | 'anthropic' | 'google' | 'compatible'
  /** Its name in the catalogue of windows and prices. */
  catalogueId?: string
}

function hosted(
  id: string,
  name: string,
  baseUrl: string,
  keyVariable: string,
  more?: Partial<Preset>,
): Preset {
  return { id, name, baseUrl, keyVariable, local: false, wire: 'compatible', catalogueId: id, ...more }
}

function local(id: string, name: string, port: number): Preset {
  return { id, name, baseUrl: `http://127.0.0.1:${port}/v1`, local: true, wire: 'compatible' }
}

const CUSTOM: Preset = {
  id: 'custom',
  name: 'OpenAI-compatible',
  baseUrl: '',
  local: false,
  wire: 'compatible',
}

export const PRESETS: Preset[] = [
  hosted('openai', 'OpenAI', 'https://api.openai.com/v1', 'OPENAI_API_KEY', { wire: 'openai' }),
  hosted('anthropic', 'Anthropic', 'https://api.anthropic.com/v1', 'ANTHROPIC_API_KEY', {
    wire: 'anthropic',
  }),
  hosted('google', 'Google', 'https://generativelanguage.googleapis.com/v1beta', 'GEMINI_API_KEY', {
    wire: 'google',
  }),
  hosted('openrouter', 'OpenRouter', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY'),
  hosted('deepseek', 'DeepSeek', 'https://api.deepseek.com/v1', 'DEEPSEEK_API_KEY'),
  hosted('groq', 'Groq', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY'),
  hosted('mistral', 'Mistral', 'https://api.mistral.ai/v1', 'MISTRAL_API_KEY'),
  hosted('xai', 'xAI', 'https://api.x.ai/v1', 'XAI_API_KEY', { wire: 'xai', catalogueId: 'x-ai' }),
  local('ollama', 'Ollama', 11434),
  local('lmstudio', 'LM Studio', 1234),
  local('llamacpp', 'llama.cpp', 8080),
  local('vllm', 'vLLM', 8000),
  CUSTOM,
]

export function presetById(id: string): Preset {
  const preset = PRESETS.find((each) => each.id === id)
  if (!preset) throw new PleatError('invalid-input', `There is no kind of provider called "${id}".`)
  return preset
}

/** The hosted provider whose own server this is, if any. */
export function ownerOf(baseUrl: string): Preset | undefined {
  const { origin } = new URL(baseUrl)
  return PRESETS.find((preset) => preset.keyVariable && new URL(preset.baseUrl).origin === origin)
}

/** The preset for an address that came without one. */
export function presetAt(baseUrl: string): Preset {
  const address = baseUrl.replace('//localhost:', '//127.0.0.1:')
  const owner = ownerOf(baseUrl)
  // Google serves chat completions too, under a path of its own.
  if (owner && baseUrl.endsWith('/openai') && owner.wire === 'google') return { ...owner, wire: 'compatible' }
  return owner ?? PRESETS.find((preset) => preset.id === 'ollama' && preset.baseUrl === address) ?? CUSTOM
}
