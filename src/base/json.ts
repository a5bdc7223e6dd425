/** Undefined if it is not JSON. A byte order mark is passed over. */
export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source.startsWith("\ufeff") ? source.slice(1) : source);
  } catch {
    return undefined;
  }
}
