const WIRE_ID = /^[A-Za-z0-9_]{1,128}$/;

/** A session or subagent id as it is stored and sent, without dashes, or null if it is unfit for a path or a URL. */
export function toWireId(text: string): string | null {
  const id = text.replaceAll("-", "");
  if (!WIRE_ID.test(id)) return null;
  return /^[0-9a-f]{32}$/i.test(id) ? id.toLowerCase() : id;
}

/** The id as agents spell it: a UUID gets its dashes back. */
export function toAgentId(wireId: string): string {
  return wireId.replace(/^([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{12})$/, "$1-$2-$3-$4-$5");
}
