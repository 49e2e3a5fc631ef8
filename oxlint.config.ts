import { defineConfig, type OxlintOverride } from 'oxlint'

interface Ban {
  group: string[]
  message: string
  allowTypeImports?: boolean
}

const banned = (patterns: Ban[]): OxlintOverride['rules'] => ({
  'no-restricted-imports': ['error', { patterns }],
})
const layers = (...names: string[]): string[] => [
  ...names.map((name) => `../**/${name}/**`),
  'pleat-chat',
  'pleat-chat/*',
]
const REACT = ['react', 'react/*', 'react-dom', 'react-dom/*']
const ELECTRON = ['electron', 'electron/*']

/** Each folder may import only from those before it, so there can be no cycle between folders. */
function inOrder(root: string, folders: string[], always: Ban[]): OxlintOverride[] {
  return folders.map((folder, index) => ({
    files: [`${root}/${folder}/**`],
    rules: banned([...always, ...laterThan(folder, folders.slice(index + 1))]),
  }))
}

function laterThan(folder: string, later: string[]): Ban[] {
  const group = later.flatMap((name) => [`../${name}/**`, `../../${name}/**`])
  return group.length > 0
    ? [{ group, message: `${folder}/ comes before that folder in oxlint.config.ts.` }]
    : []
}

const SRC = [
  'failures',
  'text',
  'history',
  'context',
  'memory',
  'request',
  'protocol',
  'rpc',
  'compaction',
  'messages',
  'formats',
  'ai-sdk',
  'headless',
]
const MEMORY = ['cards', 'works', 'pins', 'loss', 'summary', 'recall']
const MAIN = [
  'storage',
  'models',
  'providers',
  'tools',
  'attachments',
  'search',
  'compaction',
  'conversation',
  'projects',
  'transfer',
  'backup',
  'proxy',
  'service',
  'hosts',
  'electron',
  'testing',
]
const COMPONENTS = ['controls', 'markdown', 'quotes', 'compaction', 'thread', 'composer', 'inspector']
const SRC_BANS = [
  { group: layers('main', 'renderer', 'app'), message: 'src/ imports from no other layer.' },
  { group: [...REACT, ...ELECTRON], message: 'src/ is portable: no React or Electron.' },
]
const MAIN_BANS = [
  { group: [...layers('renderer', 'app'), ...REACT], message: 'main/ imports from src/ alone.' },
  { group: ELECTRON, allowTypeImports: true, message: "Take Electron's objects as parameters." },
]
const RENDERER_BANS = [
  { group: [...layers('main', 'app'), ...ELECTRON], message: 'renderer/ imports from src/ alone.' },
]

export default defineConfig({
  plugins: ['eslint', 'typescript', 'unicorn', 'oxc', 'import', 'react'],
  categories: { correctness: 'error' },
  options: { typeAware: true },
  rules: {
    eqeqeq: ['error', 'smart'],
    'no-var': 'error',
    'prefer-const': 'error',
    'import/no-cycle': 'error',
    'import/no-duplicates': ['error', { preferInline: true }],
    'react/rules-of-hooks': 'error',
    'typescript/ban-ts-comment': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-misused-promises': ['error', { checksVoidReturn: { attributes: false } }],
    'typescript/only-throw-error': 'error',
    'unicorn/prefer-node-protocol': 'error',
  },
  overrides: [
    {
      files: ['src/**'],
      rules: {
        'import/no-nodejs-modules': 'error',
        'no-restricted-globals': [
          'error',
          'process',
          'Buffer',
          'setImmediate',
          'window',
          'document',
          'navigator',
          'localStorage',
        ],
        ...banned(SRC_BANS),
      },
    },
    ...inOrder('src', SRC, SRC_BANS),
    ...inOrder('src/memory', MEMORY, [
      ...SRC_BANS,
      ...laterThan('memory', SRC.slice(SRC.indexOf('memory') + 1)),
    ]),
    {
      files: ['main/**'],
      rules: {
        'no-restricted-globals': ['error', 'window', 'document', 'localStorage'],
        ...banned(MAIN_BANS),
      },
    },
    ...inOrder('main', MAIN, MAIN_BANS),
    {
      files: ['renderer/**'],
      rules: {
        'import/no-nodejs-modules': 'error',
        'no-restricted-globals': ['error', 'process', 'Buffer', 'setImmediate'],
        ...banned(RENDERER_BANS),
      },
    },
    ...inOrder('renderer/react', COMPONENTS, RENDERER_BANS),
    {
      files: ['renderer/store/**'],
      rules: banned([
        ...RENDERER_BANS,
        {
          group: [...REACT, '../**/react/**', 'zustand', 'zustand/react'],
          message: 'The store works without React: import from zustand/vanilla.',
        },
      ]),
    },
    {
      files: ['app/**', 'examples/**'],
      rules: banned([
        {
          group: ['../**/src/**', '../**/main/**', '../**/renderer/**'],
          message: "Use the package's public exports, such as pleat-chat/main.",
        },
      ]),
    },
  ],
})
