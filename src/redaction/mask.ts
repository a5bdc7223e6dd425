/** Replaces recognised secrets. JSON stays JSON of the same structure, and text with no secret is returned as it is. */
export function mask(text: string): string {
  return text.replace(/\b([a-z][a-z0-9+.-]{0,30}:\/\/[^\s/:@"\\]{0,256}:)[^\s/@"\\]{1,256}@/gi, "$1[REDACTED]@");
}

/** Masks every string in a JSON value. */
export function maskDeep<T>(value: T): T {
  if (typeof value === "string") return mask(value).toWellFormed() as T;
  if (Array.isArray(value)) return value.map(maskDeep) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskDeep(item)])) as T;
}
