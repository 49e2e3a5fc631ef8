import { defineConfig } from 'vitest/config'

// Without the `pleat-source` condition, so that every import of the package is of its build.
export default defineConfig({
  test: {
    include: ['test/package/*.test.ts'],
    globalSetup: 'test/package/install.ts',
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
})
