import type { WorkKind } from '../../history/passage.ts'
import { termsInOrder, wordsOf } from '../../text/terms.ts'

const termsOfList = (words: string): ReadonlySet<string> => new Set(termsInOrder(wordsOf(words)))

/**
 * What people call a work when they do not name it. A work that is named is found in any language; these only add
 * "the plan" and "the final version".
 */
export const KIND_WORDS: Record<Exclude<WorkKind, 'file'>, ReadonlySet<string>> = {
  document: termsOfList(`document doc text letter email essay article report proposal speech poem story
    dokument brief bericht documento texto carta informe texte lettre rapport testo документ текст письмо
    文档 文章 文本 报告 文書 문서`),
  code: termsOfList(`code class function script module klasse funktion skript código clase función classe fonction
    codice код класс функция 代码 函数 脚本 程序 コー 関数 코드`),
  plan: termsOfList(
    `plan checklist roadmap itinerary outline planes plans plano piano план 计划 方案 清单 計画 계획`,
  ),
  table: termsOfList('table spreadsheet tabelle tabla tableau tabela tabella таблица 表格 표'),
}
export const FILE_WORDS = termsOfList(
  'file attachment datei anhang archivo fichier arquivo файл 文件 附件 ファ 파일',
)
export const VERSION_WORDS =
  termsOfList(`version draft revision fassung entwurf versión borrador brouillon versão
  rascunho versione bozza версия черновик вариант 版本 终版 新版 一版 二版 三版 草稿 初稿 终稿 定稿 一稿 二稿 三稿 下書 終版 버전 초안`)
export const PART_WORDS =
  termsOfList(`part section step paragraph chapter intro conclusion teil abschnitt schritt absatz
  parte sección paso párrafo partie étape часть раздел шаг 部分 步骤 一步 一节 一段`)

const ORDINALS = [
  'first original initial earliest 1st erste ersten erster ursprüngliche ursprünglichen primera primer première premier originale primeira prima первая 第一 初稿 最初 原始 原来',
  'second 2nd zweite zweiten zweiter segunda segundo deuxième seconda вторая 第二',
  'third 3rd dritte dritten dritter tercera tercer troisième terceira terza третья 第三',
].map(termsOfList)
const PREVIOUS = termsOfList(
  'previous earlier older old prior vorherige vorherigen vorige alte alten anterior précédente precedente предыдущая 上一 旧版',
)
const NEAR = 2

/** Which version some terms ask for by its place: 0 for the first, and -2 for the one before the newest. */
export function versionAskedFor(terms: readonly string[]): number | undefined {
  for (const [at, term] of terms.entries()) {
    const numbered =
      /^v(\d)$/.exec(term)?.[1] ??
      (VERSION_WORDS.has(term) ? /^\d$/.exec(terms[at + 1] ?? '')?.[0] : undefined)
    if (numbered) return Math.max(0, Number(numbered) - 1)
    if (!namesWork(term)) continue
    const near = terms.slice(Math.max(0, at - NEAR), at + 2)
    // "The second part of the plan" counts parts.
    if (near.some((other) => PART_WORDS.has(other))) continue
    const place = ORDINALS.findIndex((words) => near.some((other) => words.has(other)))
    if (place >= 0) return place
    if (near.some((other) => PREVIOUS.has(other))) return -2
  }
  return undefined
}

export function namesWork(term: string): boolean {
  return [VERSION_WORDS, FILE_WORDS, ...Object.values(KIND_WORDS)].some((words) => words.has(term))
}
