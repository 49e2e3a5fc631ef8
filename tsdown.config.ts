import { readFileSync, writeFileSync } from 'node:fs'
import license from 'rollup-plugin-license'
import { defineConfig, type UserConfig } from 'tsdown'

// Nothing is cleaned, so a build never takes files from under a running Pleat. Packing starts from nothing.
const shared = {
  clean: false,
  fixedExtension: false,
  report: false,
  checks: { bundlerTimings: false, legacyCjs: false, moduleLevelDirective: false },
  suppressWarnings: 'TypeScript Go is experimental',
} satisfies UserConfig

// The desktop app carries no node_modules: all but Electron itself is bundled.
const desktop = {
  ...shared,
  outDir: 'out',
  dts: false,
  deps: { neverBundle: ['electron'], alwaysBundle: (id) => id !== 'electron', onlyBundle: false },
  inputOptions: { resolve: { conditionNames: ['pleat-source', 'node', 'import', 'default'] } },
} satisfies UserConfig

/** For reading Chinese, Japanese and Korean PDFs. Their licence is among them. */
const pdfTables = (folder: string) => ({ from: 'node_modules/pdfjs-dist/cmaps/*', to: `${folder}/pdf-cmaps` })

/** Joins the stylesheet's parts as they are written, so that a page can link to one file. */
function writeStyles(): void {
  const read = (path: string): string => readFileSync(`renderer/react/${path}`, 'utf8')
  // Without its one font, so that a host's bundler needs no loader for it.
  const maths = readFileSync('node_modules/temml/dist/Temml-Local.css', 'utf8').replace(
    /@font-face[^}]+}/,
    '',
  )
  writeFileSync(
    'dist/styles.css',
    read('styles.css')
      .replace(/@import url\(.+\);/, () => maths)
      .replace(/@import '(.+)';/g, (_, path: string) => read(path)),
  )
}

export default defineConfig([
  {
    ...shared,
    name: 'library',
    entry: {
      index: 'src/index.ts',
      main: 'main/index.ts',
      store: 'renderer/store/index.ts',
      react: 'renderer/react/index.ts',
      electron: 'main/electron/index.ts',
      testing: 'main/testing/index.ts',
      // Not exported. The service looks for it beside its own file.
      'pleat-worker': 'main/worker.ts',
      // Not exported. In files of their own, the hooks can be bundled without the components.
      'react/*': 'renderer/react/{hooks,provider,use-attempt,use-query}.{ts,tsx}',
    },
    platform: 'neutral',
    target: 'node22',
    dts: true,
    // A few icons are copied in, which spares every install a 50 MB package.
    deps: { neverBundle: true, alwaysBundle: ['lucide-react'], onlyBundle: ['lucide-react'] },
    banner: ({ fileName }) => (fileName === 'react.js' ? "'use client'" : undefined),
    copy: [{ from: 'node_modules/lucide-react/LICENSE', to: 'dist/lucide-react' }, pdfTables('dist')],
    hooks: { 'build:done': writeStyles },
  },
  {
    ...shared,
    name: 'cli',
    entry: { pleat: 'app/cli/pleat.ts' },
    outDir: 'dist/cli',
    // An old Node has to get as far as the message that says it is too old.
    target: 'node16',
    dts: false,
    deps: { neverBundle: [/^pleat-chat/] },
  },
  {
    ...desktop,
    name: 'desktop',
    entry: { main: 'app/electron/main.ts', 'pleat-worker': 'main/worker.ts' },
    target: 'node24',
    plugins: [license({ thirdParty: { multipleVersions: true, output: 'out/licenses.txt' } })],
    // Those of PDF.js and its decoders, which unpdf has bundled already.
    copy: [{ from: 'node_modules/unpdf/dist/licenses/*', to: 'out/pdf-licenses' }, pdfTables('out')],
  },
  // A sandboxed preload is one CommonJS file.
  { ...desktop, name: 'preload', entry: 'app/electron/preload.ts', format: 'cjs' },
])
