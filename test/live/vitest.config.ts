import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.ts'

// A key in the environment is not enough to spend money: a provider has to be named.
const { PLEAT_BASE_URL, PLEAT_PROVIDERS } = process.env
const suite = PLEAT_PROVIDERS ? 'providers' : PLEAT_BASE_URL && 'chat'
if (!suite) {
  throw new Error(
    'Set PLEAT_BASE_URL to an OpenAI-compatible server, or PLEAT_PROVIDERS to a list such as "openai,anthropic=claude-haiku-4-5".',
  )
}

export default defineConfig({
  ...base,
  test: { include: [`test/live/${suite}.test.ts`], testTimeout: 120 * 60_000, disableConsoleIntercept: true },
})
