import { defineConfig } from 'vitest/config'
import base from '../../vitest.config.ts'

export default defineConfig({
  ...base,
  test: { include: ['test/live/*.test.ts'], testTimeout: 60 * 60_000, disableConsoleIntercept: true },
})
