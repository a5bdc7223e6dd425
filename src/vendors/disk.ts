// Looks at agents' own files. Whatever is missing or unreadable reads as empty.

import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import { lookFor } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { type Fields, fields } from "../base/loose.ts";
import { decodeText } from "../base/text.ts";

const MAX_BYTES = 256 * 1024;

export function modifiedAt(path: string): number {
  return lookFor(() => statSync(path).mtimeMs, 0);
}

/** The start or the end of a file, which is all of a small one. */
export function excerpt(path: string, side: "start" | "end", maxBytes: number = MAX_BYTES): string {
  return lookFor(() => {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const { size } = fstatSync(fd);
      const buffer = Buffer.allocUnsafe(Math.min(size, maxBytes));
      const length = readSync(fd, buffer, 0, buffer.length, side === "start" ? 0 : size - buffer.length);
      return decodeText(buffer.subarray(0, length));
    } finally {
      closeSync(fd);
    }
  }, "");
}

export function firstRecord(path: string): Fields {
  return fields(parseJson(excerpt(path, "start").split("\n", 1)[0] ?? ""));
}

export function newest(paths: string[]): string | null {
  return paths.toSorted((a, b) => modifiedAt(b) - modifiedAt(a))[0] ?? null;
}
