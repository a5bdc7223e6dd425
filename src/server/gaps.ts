import { GAP_TYPE } from "../protocol/wire.ts";
import { storable } from "./requests.ts";

export function readGap(line: string): { cause: string; bytes: number } | null {
  if (!line.startsWith(`{"type":"${GAP_TYPE}"`)) return null;
  try {
    const { cause, bytes } = JSON.parse(line) as Record<string, unknown>;
    return { cause: storable(String(cause), 40), bytes: Number.isSafeInteger(bytes) ? (bytes as number) : 0 };
  } catch {
    return null;
  }
}
