import { defaultClientConditions, defaultServerConditions } from 'vite'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  resolve: { conditions: ['pleat-source', ...defaultClientConditions] },
  ssr: { resolve: { conditions: ['pleat-source', ...defaultServerConditions] } },
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    exclude: ['test/browser/**', 'test/live/**', 'test/package/**', 'test/app/desktop/**'],
    testTimeout: 60_000,
    // The default leaves one core idle, which on two cores runs the files one by one.
    maxWorkers: '100%',
  },
})
