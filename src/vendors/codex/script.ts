// Newer models call Codex's tools from JavaScript. Until a tool has finished, only that source tells what it was given.

import { parseJson } from "../../base/json.ts";
import { type Fields, fields, text } from "../../base/loose.ts";

const MAX_SCRIPT_CHARS = 100_000;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`/.source;
const MEMBER = new RegExp(`\\b(cmd|session_id|step|status)["']?\\s*:\\s*(${STRING}|\\d+)`, "g");

export interface Script {
  /** The tool that it calls, if it calls only one. */
  tool: string | null;
  /** As far as they are written out, the arguments that a direct call would have had. */
  args: Fields;
}

export function readScript(whole: string): Script {
  const source = whole.slice(0, MAX_SCRIPT_CHARS);
  const tools = new Set([...source.matchAll(/\btools\.(\w+)\(/g)].map(([, name = ""]) => name));
  const members = [...source.matchAll(MEMBER)];
  const valuesOf = (name: string, tool: string): string[] =>
    tools.has(tool)
      ? members.flatMap(([, member, literal = ""]) => (member === name ? valueOfLiteral(literal) : []))
      : [];
  const statuses = valuesOf("status", "update_plan");
  const plan = valuesOf("step", "update_plan").map((step, index) => ({ step, status: statuses[index] }));
  return {
    tool: tools.size === 1 ? ([...tools][0] ?? null) : null,
    args: {
      cmd: valuesOf("cmd", "exec_command").join("; "),
      session_id: valuesOf("session_id", "write_stdin").at(-1),
      plan: plan.length > 0 ? plan : undefined,
    },
  };
}

function valueOfLiteral(literal: string): string {
  if (/^\d/.test(literal)) return literal;
  return text(parseJson(literal)) || withoutEscapes(literal.slice(1, -1));
}

export function withoutEscapes(source: string): string {
  return source.replace(/\\(.)/g, (_, char: string) => (char === "n" ? "\n" : char));
}

/** The result of the last command whose result a script printed. */
export function commandResultIn(output: string): Fields {
  const start = output.lastIndexOf('\n{"chunk_id"');
  return start < 0 ? {} : fields(parseJson(output.slice(start).trim().split("\n", 1)[0] ?? ""));
}
