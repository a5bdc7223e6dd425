/** Replaces recognised secrets. JSON stays JSON of the same structure, and text with no secret is returned as it is. */
export function mask(text: string): string {
  return text.replace(/\b([a-z][a-z0-9+.-]{0,30}:\/\/[^\s/:@"\\]{0,256}:)[^\s/@"\\]{1,256}@/gi, "$1[REDACTED]@");
}
