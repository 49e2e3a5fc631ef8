/** Values worked out from objects that never change, such as items and checkpoints. Each lasts as long as its object. */
export class Memo {
  readonly #values = new WeakMap<object, Map<string, unknown>>()

  /** `key` names what is worked out, and anything else that it depends on. */
  get<Value>(owner: object, key: string, make: () => Value): Value {
    let values = this.#values.get(owner)
    if (!values) this.#values.set(owner, (values = new Map()))
    if (!values.has(key)) values.set(key, make())
    return values.get(key) as Value
  }
}
