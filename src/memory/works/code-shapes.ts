import { listTerms } from '../../text/terms.ts'
import type { Shape } from './draft.ts'

/** In the order in which they name a program: a type says more than a function, and that more than a variable. */
const DEFINITIONS = [
  /^[\w @]{0,30}\b(?:class|struct|interface|enum|trait|module|contract)[ \t]+([A-Za-z_]\w*)/m,
  /^(?:[a-z]+ ){0,3}(?:def|function\*?|func|fn|fun|sub)[ \t]+(?:\([^()\n]{0,60}\) )?([A-Za-z_][\w-]*)/m,
  /^create (?:or replace )?(?:table|view|function|procedure) (?:if not exists )?["`]?([\w.]+)/im,
  /^(?:export )?const (\w+)[^=\n]{0,60}= (?:async )?(?:\([^\n]{0,200}=>|function)/m,
]
const FILE_COMMENT = /^\s{0,4}(?:#|\/\/|--|\/\*|<!--) ?(?:\w+: )?([\w./-]{1,100}\.[a-z]{1,5})\W{0,5}\r?\n/
/** A line of dots, alone or in a comment, stands for code that was left out. */
const OMISSION = /^[ \t]*(?:(?:#|\/\/|\/\*|<!--|--) ?[^\n]{0,60}?)?(?<![\w.])(?:\.\.\.|…)(?![\w[({])/m
/** Where a fence's short name for a language is not what people call it. */
const LANGUAGES = new Map(
  Object.entries({
    tsx: 'react',
    jsx: 'react',
    ts: 'typescript',
    js: 'javascript',
    py: 'python',
    sh: 'bash',
    yml: 'yaml',
  }),
)
const CODE_LINE = /^(?: {2,}|\t)(?![-*+>] |\d+[.)] )\S|[{};]\s*$/

export function codeShapeOf(
  code: string,
  language: string,
): Pick<Shape, 'kind' | 'name' | 'nouns' | 'partial'> {
  const defined = DEFINITIONS.values()
    .map((pattern) => pattern.exec(code)?.[1])
    .find(Boolean)
  const partial = /^(?:diff|patch)$/.test(language) || OMISSION.test(code)
  return {
    kind: 'code',
    name: defined ?? FILE_COMMENT.exec(code)?.[1],
    nouns: listTerms(LANGUAGES.get(language) ?? language),
    partial,
  }
}

/** People paste code without a fence. */
export function looksLikeCode(lines: readonly string[]): boolean {
  return lines.filter((line) => CODE_LINE.test(line)).length * 2 >= Math.max(6, lines.length)
}
