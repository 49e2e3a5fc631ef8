const FIRST_PERSON = /\b(?:i|me|my|we|our|ich|mein|yo|mi|je|mon)\b|[我私]/gi
const SECOND_PERSON = /\b(?:you|your|du|dein|tu|vous)\b|[你您]/gi
const PREFERENCE = /\b(?:i (?:\w+ )?prefer|i'd rather|my fav|bevorzuge|prefiero|je préfère)|我更喜欢/i
const TIME =
  /\b(?:last|next|ago|just|recently|yesterday|tomorrow|week|weekend|month|year|gestern|ayer)s?\b|[昨明去][天日年]/i

export const statesPreference = (text: string): boolean => PREFERENCE.test(text)

/** From 1 up: how likely a message is to state a fact that is asked about later, whatever the question. */
export function tellingOf(text: string): number {
  const first = text.match(FIRST_PERSON)?.length ?? 0
  const aboutAuthor = first && first / (1 + first + (text.match(SECOND_PERSON)?.length ?? 0))
  return (
    1 +
    3 * aboutAuthor +
    3 * Number(statesPreference(text)) +
    Number(TIME.test(text)) +
    Number(/\d/.test(text))
  )
}
