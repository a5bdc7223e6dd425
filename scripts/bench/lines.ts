import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

export const LINE_BYTES = 2048;
export const linesIn = (megabytes: number): number => Math.round((megabytes * 2 ** 20) / LINE_BYTES);

const PROSE = "The upload now retries with a backoff, and the cache key includes the token count of the request. ";
const CODE = `export async function upload(file: File, token: string): Promise<void> {
  const response = await fetch("https://example.com/files", { method: "PUT", body: file });
  if (!response.ok) throw new Error("Could not upload " + file.name);
}
`;
const SECRET = ["DB_PASSWORD", "made-up-123\n"].join("=");

/** About 2 KB of a Claude Code transcript: a prompt first, then replies and tool results. One in a hundred holds a secret. */
export function lineAt(number: number): string {
  const common = { parentUuid: randomUUID(), uuid: randomUUID(), timestamp: new Date().toISOString(), cwd: "/project" };
  const fill = (unit: string, record: (text: string) => object): string => {
    const room = LINE_BYTES - 1 - JSON.stringify({ ...common, ...record("") }).length;
    const units = Math.floor(room / (JSON.stringify(unit).length - 2));
    const text = unit.repeat(units);
    return JSON.stringify({ ...common, ...record(text + ".".repeat(room - JSON.stringify(text).length + 2)) });
  };
  if (number === 0) return fill(PROSE, (content) => ({ type: "user", message: { role: "user", content } }));
  if (number % 2 === 1) {
    const usage = { input_tokens: 1200, cache_read_input_tokens: 48_000, output_tokens: 300 };
    return fill(PROSE, (text) => ({
      type: "assistant",
      message: { role: "assistant", content: [{ type: "text", text }], usage },
    }));
  }
  return fill(CODE, (code) => {
    const result = {
      type: "tool_result",
      tool_use_id: `toolu_${number}`,
      content: (number % 100 === 50 ? SECRET : "") + code,
    };
    return { type: "user", message: { role: "user", content: [result] } };
  });
}

export function writeTranscript(path: string, lines: number): void {
  // Beyond the first thousand, lines repeat under new ids, so that a gigabyte is written in seconds.
  const block = (first: number): string[] =>
    Array.from({ length: Math.min(lines, 1000) }, (_, index) => `${lineAt(first + index)}\n`);
  appendFileSync(path, block(0).join(""));
  const later = lines > 1000 ? block(1000) : [];
  for (let written = 1000; written < lines; written += 1000) {
    const text = later.slice(0, lines - written).join("");
    appendFileSync(path, text.replace(/"uuid":"\w{8}/g, `"uuid":"${String(written).padStart(8, "0")}`));
  }
}
