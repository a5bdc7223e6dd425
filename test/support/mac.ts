import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PRELOAD = fileURLToPath(new URL("mac-preload.cjs", import.meta.url));

/** What a sandbox adds to its environment when the tests run with `LASTWORD_PLATFORM=darwin`. */
export const MAC_ENV: Record<string, string> =
  process.env.LASTWORD_PLATFORM === "darwin"
    ? { LASTWORD_PLATFORM: "darwin", NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}` }
    : {};

type Note = { pid: number; command: string; path?: string; program?: string; args?: string[] };

/** What the preload has seen lastword's processes do in the sandbox at `root`. */
export function noted(root: string, kind: "proc-reads" | "subprocesses"): Note[] {
  const text = existsSync(join(root, kind)) ? readFileSync(join(root, kind), "utf8") : "";
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
