const shared = { outDir: 'out', dts: false }
// A sandboxed preload is one CommonJS file that requires nothing but Electron.
const deps = { neverBundle: 'electron', alwaysBundle: /^pleat/ }
export default [
  { ...shared, entry: 'main.ts', deps: { neverBundle: true } },
  { ...shared, entry: 'preload.ts', format: 'cjs', deps },
]
