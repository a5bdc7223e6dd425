import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { lookFor } from "./errors.ts";
import { readSmallFile } from "./files.ts";
import { parseJson } from "./json.ts";

const MAX_JSON_FILE_BYTES = 16 * 1024 * 1024;

/** The Encoding Standard's "decode": UTF-8 unless a byte order mark says otherwise, with U+FFFD for what is invalid. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** For files that we can do without: `undefined` if the file is missing, unreadable or not JSON. */
export function readJsonIfAny(path: string): unknown {
  return lookFor(() => parseJson(decodeText(readSmallFile(path, MAX_JSON_FILE_BYTES))), undefined);
}
