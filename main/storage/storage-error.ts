import { type FailureCode, PleatError } from '../../src/failures/failure.ts'

/** SQLite's primary result codes and the system's error names. */
const CAUSES: Record<number | string, FailureCode> = {
  5: 'storage-locked',
  8: 'storage-read-only',
  10: 'storage-full',
  11: 'storage-damaged',
  13: 'storage-full',
  14: 'storage-read-only',
  26: 'storage-damaged',
  ENOSPC: 'storage-full',
  EDQUOT: 'storage-full',
  EFBIG: 'storage-full',
  EACCES: 'storage-read-only',
  EPERM: 'storage-read-only',
  EROFS: 'storage-read-only',
  EEXIST: 'storage-read-only',
  ENOTDIR: 'storage-read-only',
  EISDIR: 'storage-read-only',
}

/** Names the cause of a disk or database error. Any other error passes through. */
export function explainStorageError(error: unknown, place?: string): unknown {
  if (!(error instanceof Error) || error instanceof PleatError) return error
  const { errcode, code } = error as { errcode?: number; code?: string }
  const cause = CAUSES[errcode === undefined ? (code ?? '') : errcode & 0xff]
  return cause ? new PleatError(cause, `(${[place, error.message].filter(Boolean).join(': ')})`) : error
}

export function isDiskFull(error: unknown): boolean {
  const explained = explainStorageError(error)
  return explained instanceof PleatError && explained.failure.code === 'storage-full'
}
