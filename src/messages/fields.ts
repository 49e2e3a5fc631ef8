import type { Json } from '../history/item.ts'

export type Fields = { [key: string]: Json | undefined }

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

// Vendors drop and retype fields from one export to the next, so these read whatever is not there as empty.

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {}
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : []
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : ''
}

export function paragraphs(texts: readonly string[]): string {
  return texts.filter(Boolean).join('\n\n')
}
