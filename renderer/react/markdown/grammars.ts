import { createLowlight, type LanguageFn } from 'lowlight'

/** By its name and the others that a code fence may call it. Loading them all at once would stall the page. */
const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  'bash sh zsh': () => import('highlight.js/lib/languages/bash'),
  'c h': () => import('highlight.js/lib/languages/c'),
  'cpp c++ cc cxx hpp hh arduino ino': () => import('highlight.js/lib/languages/cpp'),
  'csharp cs c#': () => import('highlight.js/lib/languages/csharp'),
  css: () => import('highlight.js/lib/languages/css'),
  'diff patch': () => import('highlight.js/lib/languages/diff'),
  'dockerfile docker': () => import('highlight.js/lib/languages/dockerfile'),
  'go golang': () => import('highlight.js/lib/languages/go'),
  'graphql gql': () => import('highlight.js/lib/languages/graphql'),
  'ini toml': () => import('highlight.js/lib/languages/ini'),
  java: () => import('highlight.js/lib/languages/java'),
  'javascript js jsx mjs cjs': () => import('highlight.js/lib/languages/javascript'),
  'json jsonc json5': () => import('highlight.js/lib/languages/json'),
  'kotlin kt kts': () => import('highlight.js/lib/languages/kotlin'),
  less: () => import('highlight.js/lib/languages/less'),
  lua: () => import('highlight.js/lib/languages/lua'),
  'makefile make mk': () => import('highlight.js/lib/languages/makefile'),
  'markdown md': () => import('highlight.js/lib/languages/markdown'),
  'objectivec objective-c objc obj-c mm': () => import('highlight.js/lib/languages/objectivec'),
  'perl pl': () => import('highlight.js/lib/languages/perl'),
  php: () => import('highlight.js/lib/languages/php'),
  'powershell pwsh ps1': () => import('highlight.js/lib/languages/powershell'),
  'python py': () => import('highlight.js/lib/languages/python'),
  'python-repl pycon': () => import('highlight.js/lib/languages/python-repl'),
  r: () => import('highlight.js/lib/languages/r'),
  'ruby rb': () => import('highlight.js/lib/languages/ruby'),
  'rust rs': () => import('highlight.js/lib/languages/rust'),
  scss: () => import('highlight.js/lib/languages/scss'),
  'shell console': () => import('highlight.js/lib/languages/shell'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  'typescript ts tsx mts cts': () => import('highlight.js/lib/languages/typescript'),
  'vbnet vb': () => import('highlight.js/lib/languages/vbnet'),
  wasm: () => import('highlight.js/lib/languages/wasm'),
  'xml html xhtml svg plist': () => import('highlight.js/lib/languages/xml'),
  'yaml yml': () => import('highlight.js/lib/languages/yaml'),
}

/** The grammars to which another hands parts of its text. */
const EMBEDDED: Record<string, string[]> = {
  dockerfile: ['bash'],
  javascript: ['xml'],
  'python-repl': ['python'],
  shell: ['bash'],
  typescript: ['xml'],
  xml: ['css', 'javascript'],
}

const KNOWN = new Map(
  Object.entries(GRAMMARS).flatMap(([names, load]) =>
    names.split(' ').map((alias, _, [name = alias]) => [alias, { name, load }] as const),
  ),
)

export const lowlight = createLowlight()
const loading = new Map<string, Promise<string | undefined>>()

async function register(language: string): Promise<void> {
  const { name, load } = KNOWN.get(language)!
  lowlight.register(name, (await load()).default)
}

/** The name under which `lowlight` has the grammar, or nothing if it failed to load. Always the same promise. */
export function loadGrammar(language: string): Promise<string | undefined> | undefined {
  const name = KNOWN.get(language.toLowerCase())?.name
  if (name && !loading.has(name)) {
    const all = Promise.all([name, ...(EMBEDDED[name] ?? [])].map(register))
    loading.set(
      name,
      all.then(() => name).catch(() => undefined),
    )
  }
  return name ? loading.get(name) : undefined
}
