// Claude Code sessions with the proportions of real work. Their code and prose are this project's own, under other names.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { filingName } from "../../src/vendors/hook-payload.ts";
import { ROOT } from "../../test/support/sandbox.ts";
import { Dice } from "../support/dice.ts";

const YEAR_MS = 365 * 24 * 3_600_000;
const PROJECTS = 20;
/** With the turn that passes it, a session comes to 100 KB on average. Most are short, and a few are long. */
const KILOBYTES = [5, 5, 10, 15, 20, 30, 40, 55, 80, 110, 180, 420];
const TOOLS = ["Read", "Read", "Read", "Bash", "Bash", "Bash", "Bash", "Grep", "Edit", "Edit", "Write"] as const;
const SYLLABLES = "ba co de fi gu ha jo ki lu ma ne po qui ra su ti vo wa xe zo".split(" ");
const MODEL = "claude-sonnet-4-5-20250929";

export interface MadeUpSession {
  id: string;
  /** A word of its first prompt that no other session has. */
  rareWord: string;
  bytes: number;
}

function textsIn(folder: string, suffix: string): { name: string; text: string }[] {
  const names = readdirSync(join(ROOT, folder), { recursive: true }) as string[];
  return names
    .filter((name) => name.endsWith(suffix) && !name.startsWith("redaction"))
    .sort()
    .map((name) => ({ name, text: readFileSync(join(ROOT, folder, name), "utf8") }));
}

let corpus: { files: { name: string; text: string }[]; sentences: string[] } | undefined;

/** Writes the sessions numbered from `first` up to `end`. A number always gives the same session, but for its dates. */
export function writeHistory(home: string, first: number, end: number): MadeUpSession[] {
  corpus ??= {
    files: textsIn("src", ".ts"),
    sentences: textsIn("docs", ".md").flatMap(({ text }) => text.match(/[A-Z][^|\n]{30,200}?\.(?=\s)/g) ?? []),
  };
  const { files, sentences } = corpus;
  return Array.from({ length: end - first }, (_, index) => new Author(home, first + index, files, sentences).write());
}

class Author {
  private readonly dice: Dice;
  private readonly id: string;
  private readonly cwd: string;
  /** The session's own names, so that the vocabulary grows with the history. */
  private readonly names: string[];
  private time: number;
  private lines: string[] = [];
  private bytes = 0;
  private parent: string | null = null;
  private agentId: string | undefined;

  constructor(
    private readonly home: string,
    private readonly number: number,
    private readonly files: { name: string; text: string }[],
    private readonly sentences: string[],
  ) {
    const dice = new Dice(`history ${number}`);
    this.dice = dice;
    this.id = dice.uuid();
    this.cwd = join(home, "work", `project-${number % PROJECTS}`);
    this.names = Array.from({ length: 12 }, () => [1, 2, 3, 4].map(() => dice.pick(SYLLABLES)).join(""));
    this.time = Date.now() - dice.between(24 * 3600, YEAR_MS / 1000) * 1000;
  }

  write(): MadeUpSession {
    const folder = join(this.home, ".claude", "projects", filingName(this.cwd));
    const rareWord = `zy${[...String(this.number).padStart(5, "0")].map((digit) => SYLLABLES[Number(digit)]).join("")}`;
    const wanted = (KILOBYTES[this.number % KILOBYTES.length] as number) * 1000;
    mkdirSync(this.cwd, { recursive: true });
    this.turn(`${this.prose(2)} It began with ${rareWord}.`);
    while (this.bytes < wanted) this.turn(this.prose(this.dice.between(1, 4)));
    this.save(join(folder, `${this.id}.jsonl`));
    if (this.dice.percent(10)) {
      this.agentId = `a${this.hex(8)}`;
      this.turn(this.prose(5));
      this.save(join(folder, this.id, "subagents", `agent-${this.agentId}.jsonl`));
    }
    return { id: this.id, rareWord, bytes: this.bytes };
  }

  private save(path: string): void {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, this.lines.join(""));
    [this.lines, this.parent] = [[], null];
  }

  private turn(prompt: string): void {
    const { dice } = this;
    this.add({ type: "user", message: { role: "user", content: prompt } });
    for (let calls = dice.between(1, 7); calls > 0; calls--) {
      const [name, id] = [dice.pick(TOOLS), `toolu_${this.hex(12)}`];
      const { input, content, result, isError } = this.call(name);
      const thought = { type: "thinking", thinking: this.prose(3), signature: this.random(300).toString("base64") };
      const before = [...(dice.percent(30) ? [thought] : []), ...(dice.percent(40) ? [this.reply(1)] : [])];
      this.respond([...before, { type: "tool_use", id, name, input }], "tool_use");
      const block = { tool_use_id: id, type: "tool_result", content, is_error: isError };
      this.add({ type: "user", message: { role: "user", content: [block] }, toolUseResult: result });
    }
    this.respond([this.reply(dice.between(2, 14))], "end_turn");
    this.add({ type: "system", subtype: "turn_duration", durationMs: dice.between(2000, 90_000) });
  }

  private call(name: (typeof TOOLS)[number]): { input: object; content: string; result: object; isError?: boolean } {
    const { dice } = this;
    const file = dice.pick(this.files);
    const filePath = join(this.cwd, "src", file.name);
    const text = file.text.replace(/\b(session|run|line|stream|agent)(?=[A-Zs\W])/g, (word) => this.renamed(word));
    const lines = text.split("\n");
    const at = dice.between(0, Math.max(0, lines.length - 8));
    switch (name) {
      case "Read": {
        const content = lines.map((line, index) => `${String(index + 1).padStart(6)}\t${line}`).join("\n");
        return { input: { file_path: filePath }, content, result: { type: "text", file: { filePath, content: text } } };
      }
      case "Write":
        return {
          input: { file_path: filePath, content: text },
          content: `File created successfully at: ${filePath}`,
          result: { type: "create", filePath, content: text, structuredPatch: [] },
        };
      case "Edit": {
        const [oldString, newString] = [lines.slice(at, at + 4).join("\n"), lines.slice(at + 2, at + 8).join("\n")];
        return {
          input: { file_path: filePath, old_string: oldString, new_string: newString },
          content: `The file ${filePath} has been updated successfully.`,
          result: { filePath, oldString, newString, originalFile: text, userModified: false },
        };
      }
      case "Grep": {
        const content = lines.slice(at, at + 12).map((line, index) => `src/${file.name}:${at + index}:${line}`);
        return { input: { pattern: dice.pick(this.names) }, content: content.join("\n"), result: { mode: "content" } };
      }
      case "Bash": {
        const isError = dice.percent(15);
        const secret = dice.percent(2) ? [["DB_PASSWORD", `made-up-${this.hex(4)}`].join("=")] : [];
        const tests = Array.from(
          { length: dice.between(1, 30) },
          () => ` ✓ test/${dice.pick(this.files).name} > ${dice.pick(this.names)} ${dice.between(1, 900)}ms`,
        );
        const stdout = [...secret, ...tests, ...(isError ? lines.slice(at, at + 8) : [])].join("\n");
        const input = { command: `npm test -- ${file.name} -t ${dice.pick(this.names)}`, description: "Run the tests" };
        return { input, content: stdout, result: { stdout, stderr: "", interrupted: false }, isError };
      }
    }
  }

  /** Claude Code writes a line for each block of a response, all with the same usage. */
  private respond(blocks: object[], stop_reason: string): void {
    const { dice } = this;
    const [id, requestId] = [`msg_${this.hex(12)}`, `req_${this.hex(12)}`];
    const written = dice.between(100, 6000);
    const usage = {
      ...{ input_tokens: dice.between(1, 12), output_tokens: dice.between(30, 900) },
      ...{ cache_creation_input_tokens: written, cache_read_input_tokens: 15_000 + (this.bytes >> 3) },
      cache_creation: { ephemeral_5m_input_tokens: written, ephemeral_1h_input_tokens: 0 },
      service_tier: "standard",
    };
    for (const block of blocks) {
      const message = { id, type: "message", role: "assistant", model: MODEL, content: [block], stop_reason, usage };
      this.add({ type: "assistant", message, requestId });
    }
  }

  private add(record: object): void {
    const { parent: parentUuid, agentId, cwd, id: sessionId } = this;
    this.time += this.dice.between(200, 20_000);
    this.parent = this.dice.uuid();
    const place = { userType: "external", entrypoint: "cli", cwd, sessionId, version: "2.1.358", gitBranch: "main" };
    const stamp = { uuid: this.parent, timestamp: new Date(this.time).toISOString() };
    const line = `${JSON.stringify({ parentUuid, isSidechain: !!agentId, agentId, ...record, ...stamp, ...place })}\n`;
    this.lines.push(line);
    this.bytes += Buffer.byteLength(line);
  }

  private reply(sentences: number): object {
    return { type: "text", text: this.prose(sentences) };
  }

  private prose(sentences: number): string {
    const text = Array.from({ length: sentences }, () => this.dice.pick(this.sentences)).join(" ");
    return text.replace(/\b(session|watcher|server)\b/g, (word) => this.renamed(word));
  }

  private renamed(word: string): string {
    return this.names[(word.length * 7 + word.charCodeAt(0)) % this.names.length] as string;
  }

  private random(outputLength: number): Buffer {
    return createHash("shake128", { outputLength }).update(this.dice.uuid()).digest();
  }

  private hex(bytes: number): string {
    return this.random(bytes).toString("hex");
  }
}
