import { PleatError } from '../../src/failures/failure.ts'

/** It starts with the file's name, and not with the code's general words, since several may be shown together. */
export function refusal(
  name: string,
  cause: string,
  code: 'invalid-input' | 'over-limit' = 'invalid-input',
): PleatError {
  return new PleatError({ code, message: `${name} ${cause}` })
}
