import type { UserItem } from '../history/item.ts'
import { SketchHistory } from '../history/sketch-history.ts'
import type { RequestInputs } from '../context/request-context.ts'
import { Compactor } from './compactor.ts'

export function inspectRequest(
  inputs: RequestInputs,
  next?: Omit<UserItem, 'seq'>,
): ReturnType<Compactor['inspect']> {
  const history = new SketchHistory(inputs.history)
  return new Compactor({ inputs: () => ({ ...inputs, history }) }).inspect(next)
}
