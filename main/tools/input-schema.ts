import type { JSONSchema7 } from 'ai'

type Definition = NonNullable<JSONSchema7['anyOf']>[number]
interface Fields {
  properties: Record<string, Definition>
  required: string[]
}

const DEEPEST = 4

function resolved(schema: Definition, root: JSONSchema7): JSONSchema7 {
  if (typeof schema !== 'object' || schema === null) return {}
  const [, section, name] = /^#\/(\$defs|definitions)\/(.+)$/.exec(String(schema.$ref)) ?? []
  const target = name === undefined ? undefined : root[section as 'definitions']?.[name]
  return typeof target === 'object' ? { ...target, ...schema } : schema
}

function listOf<Entry>(value: Entry[] | undefined): Entry[] {
  return Array.isArray(value) ? value : []
}

/** Every property that any alternative has. One is required only if no alternative does without it. */
function fieldsOf(given: Definition, root: JSONSchema7, depth: number): Fields {
  const schema = resolved(given, root)
  const read = (list: Definition[] | undefined): Fields[] =>
    depth < DEEPEST
      ? listOf(list)
          .slice(0, 16)
          .map((each) => fieldsOf(each, root, depth + 1))
      : []
  const parts = read(schema.allOf)
  const alternatives = read([...listOf(schema.anyOf), ...listOf(schema.oneOf)])

  const variants = new Map<string, Map<string, Definition>>()
  for (const { properties } of [...parts, ...alternatives]) {
    for (const [name, property] of Object.entries(properties))
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(property), property))
  }
  const merged = [...variants].map(([name, forms]) => [
    name,
    forms.size > 1 ? { anyOf: [...forms.values()] } : [...forms.values()][0],
  ])
  const always = alternatives[0]?.required.filter((name) =>
    alternatives.every(({ required }) => required.includes(name)),
  )
  return {
    properties: { ...Object.fromEntries(merged), ...schema.properties },
    required: [
      ...new Set([
        ...listOf(schema.required as string[] | undefined),
        ...parts.flatMap(({ required }) => required),
        ...(always ?? []),
      ]),
    ],
  }
}

/**
 * Providers take only a plain object with `properties` at the root of a tool's schema. Alternatives are merged into
 * one, which allows a little more: the server still checks each call.
 */
export function plainObjectSchema(schema: JSONSchema7): JSONSchema7 {
  const { anyOf, oneOf, allOf, $ref, not: _not, enum: _enum, ...rest } = schema
  if (!anyOf && !oneOf && !allOf && !$ref) return { properties: {}, ...rest, type: 'object' }
  return { ...rest, type: 'object', ...fieldsOf(schema, schema, 0) }
}
