import { parseJson } from "../base/json.ts";
import { fields, text } from "../base/loose.ts";
import { GAP_TYPE } from "../protocol/wire.ts";
import { storable } from "./requests.ts";

export const GAP_START = `{"type":"${GAP_TYPE}"`;

export function readGap(line: string): { cause: string; bytes: number } | null {
  if (!line.startsWith(GAP_START)) return null;
  const { type, cause, bytes } = fields(parseJson(line));
  return type ? { cause: storable(text(cause), 40), bytes: Number.isSafeInteger(bytes) ? (bytes as number) : 0 } : null;
}
