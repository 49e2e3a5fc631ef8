import type { WorkKind } from '../../history/passage.ts'
import { termsInOrder, wordsOf } from '../../text/terms.ts'

const termsOfList = (words: string): ReadonlySet<string> => new Set(termsInOrder(wordsOf(words)))

/**
 * What people call a work when they use none of the conversation's own words for it. A work that is named is found in
 * any language; these only add "the plan" and "the final version".
 */
export const KIND_WORDS: Record<WorkKind, ReadonlySet<string>> = {
  document: termsOfList(
    `document doc text letter email essay article report speech story poem recipe resume cv contract dokument brief bericht documento texto carta
    informe texte lettre testo документ текст письмо 文档 文章 文本 文書 문서`,
  ),
  code: termsOfList(`code class function script module program implementation component snippet query klasse funktion skript código clase función
    classe fonction codice код класс функция 代码 函数 脚本 程序 类 関数 코드`),
  plan: termsOfList('plan steps checklist itinerary schedule plano piano план 计划 方案 計画 계획'),
  table: termsOfList('table spreadsheet tabelle tabla tableau tabela tabella таблица 表格 표'),
  file: termsOfList('file attachment datei anhang archivo fichier arquivo файл 文件 附件 파일'),
}
export const VERSION_WORDS =
  termsOfList(`version draft revision fassung endfassung endversion entwurf versión borrador
  brouillon versão rascunho versione bozza версия черновик вариант 版本 终版 新版 一版 二版 三版 草稿 初稿 终稿 定稿 一稿
  二稿 三稿 終版 버전 초안`)
export const PART_WORDS =
  termsOfList(`part section step paragraph chapter intro conclusion half rest teil abschnitt
  schritt absatz parte sección paso párrafo partie étape часть раздел шаг 部分 步骤 一步 一节 一段`)

const ORDINALS = [
  'first original initial earliest 1st erste ersten erster ursprüngliche ursprünglichen primera primer première premier originale primeira prima первая 第一 初稿 最初 原始',
  'second 2nd zweite zweiten zweiter segunda segundo deuxième seconda вторая 第二',
  'third 3rd dritte dritten dritter tercera tercer troisième terceira terza третья 第三',
].map(termsOfList)
const PREVIOUS = termsOfList(
  'previous older old prior vorherige vorherigen vorige alte alten anterior précédente precedente предыдущая 上一 旧版',
)
const NEWEST =
  termsOfList(`final last latest newest current whole full entire complete finished agreed accepted approved
  revised updated improved new earlier letzte letzten finale finalen neueste neuesten aktuelle aktuellen endgültige
  endgültigen ganze ganzen última último dernière dernier ultima последняя`)

/** Whether a term before a noun picks a version, as "final" does, and not another thing, as "door" before "code" does. */
export function picksVersion(term: string): boolean {
  return /^\d+$/.test(term) || [NEWEST, PREVIOUS, PART_WORDS, ...ORDINALS].some((words) => words.has(term))
}

/** Which version a phrase asks for by its place: 0 for the first, and -2 for the one before the newest. */
export function placeAskedFor(terms: readonly string[]): number | undefined {
  // "The second part" counts parts.
  if (terms.some((term) => PART_WORDS.has(term))) return undefined
  const number = /(?:^| )(?:v|# )(\d)\b/.exec(
    terms.map((term) => (VERSION_WORDS.has(term) ? '#' : term)).join(' '),
  )
  if (number) return Math.max(0, Number(number[1]) - 1)
  const place = ORDINALS.findIndex((words) => terms.some((term) => words.has(term)))
  if (place >= 0) return place
  return terms.some((term) => PREVIOUS.has(term)) ? -2 : undefined
}

/** Whether a term may be said of any work, and so points to none. */
export function isWorkWord(term: string): boolean {
  return (
    picksVersion(term) ||
    VERSION_WORDS.has(term) ||
    Object.values(KIND_WORDS).some((words) => words.has(term))
  )
}
