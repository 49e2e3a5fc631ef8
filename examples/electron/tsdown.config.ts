const shared = { outDir: 'out', dts: false }

export default [
  { ...shared, entry: 'main.ts', deps: { neverBundle: true } },
  // A sandboxed preload is one CommonJS file that requires nothing but Electron.
  {
    ...shared,
    entry: 'preload.ts',
    format: 'cjs',
    deps: { neverBundle: 'electron', alwaysBundle: /^pleat/ },
  },
]
