#!/usr/bin/env node
// Stands in for whichever agent it is named after: its arguments, hooks, transcript and ways of exiting.
// A test steers it with files in $STAND_IN. A file `gate-X` makes it stop at point X, say so with `at-X`, and wait.
const { spawn } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const vendor = basename(process.argv[1]);
const args = process.argv.slice(2);
const home = join(process.env.HOME, `.${vendor}`);
const control = (name) => join(process.env.STAND_IN, name);
const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "");
const quirk = (name) => read(control(name));
const after = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);

const said = (role, content, more) => ({ type: role, message: { role, content, ...more } });
const event = (type, more) => ({ type: "event_msg", payload: { type, ...more } });
const DIALECTS = {
  claude: {
    path: (id) => join(home, "projects", process.cwd().replaceAll("/", "-"), `${id}.jsonl`),
    hooks: () => [read(join(home, "settings.json")), after("--settings")],
    names: {},
    prompt: (text) => [{ ...said("user", text), origin: { kind: "human" } }],
    reply: (text) => [said("assistant", [{ type: "text", text }], { stop_reason: "end_turn" })],
    bookkeeping: { type: "cost-state" },
    endReasons: { quit: "prompt_input_exit", signal: "other", clear: "clear" },
  },
  codex: {
    path: (id) => join(home, "sessions/2026/01/01", `rollout-2026-01-01T00-00-00-${id}.jsonl`),
    hooks: () => [read(join(home, "hooks.json"))],
    names: {},
    header: (id) => ({ type: "session_meta", payload: { id, cwd: process.cwd() } }),
    prompt: (message) => [event("task_started"), event("user_message", { message })],
    reply: (text) => [
      { type: "response_item", payload: { type: "message", role: "assistant", content: [{ text }] } },
      event("task_complete"),
    ],
    bookkeeping: event("token_count"),
    endReasons: { quit: "other" },
  },
  gemini: {
    path: (id) => join(home, "tmp/project/chats", `session-2026-01-01T00-00-${id.slice(0, 8)}.jsonl`),
    hooks: () => [read(join(home, "settings.json"))],
    names: { UserPromptSubmit: "BeforeAgent", Stop: "AfterAgent" },
    header: (sessionId) => ({ sessionId, projectHash: "hash" }),
    prompt: (text) => [{ id: randomUUID(), type: "user", content: [{ text }] }],
    reply: (content) => [{ id: randomUUID(), type: "gemini", content }],
    bookkeeping: { $set: { lastUpdated: "now" } },
    endReasons: { quit: "exit", signal: "exit", clear: "clear" },
  },
};
const dialect = DIALECTS[vendor];

const resumed = after("--resume") ?? after("resume");
let id = resumed ?? after("--session-id") ?? randomUUID();
let source = resumed ? "resume" : "startup";
let isLeaving = false;

async function gate(name) {
  if (!fs.existsSync(control(`gate-${name}`))) return;
  fs.writeFileSync(control(`at-${name}`), "");
  while (fs.existsSync(control(`gate-${name}`))) await sleep(10);
}

function write(...records) {
  const path = dialect.path(id);
  fs.mkdirSync(dirname(path), { recursive: true });
  const header = dialect.header && !fs.existsSync(path) ? [dialect.header(id)] : [];
  // Codex keeps its transcript open, which is how it is found without hooks.
  fs.appendFileSync(
    quirk("closes-transcript") ? path : fs.openSync(path, "a"),
    [...header, ...records].map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
}

async function hook(event, more = {}) {
  if (quirk("untrusted")) return;
  const name = dialect.names[event] ?? event;
  const groups = dialect.hooks().flatMap((settings) => JSON.parse(settings || "{}").hooks?.[name] ?? []);
  const payload = { session_id: id, transcript_path: dialect.path(id), cwd: process.cwd(), hook_event_name: name };
  for (const { command } of groups.flatMap(({ hooks }) => hooks)) {
    const own = { CLAUDE_PID: process.pid, CLAUDE_CODE_ENTRYPOINT: args.includes("-p") ? "sdk-cli" : "cli" };
    const env = { ...process.env, ...(vendor === "claude" && own) };
    const child = spawn("sh", ["-c", command], { env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    child.stdin.on("error", () => {}).end(JSON.stringify({ ...payload, ...more }));
    await new Promise((resolve) => child.on("exit", resolve));
  }
}

async function greet() {
  if (vendor === "gemini") write();
  if (source) await hook("SessionStart", { source });
  source = null;
}

async function leave(how, status) {
  isLeaving = true;
  if (dialect.endReasons[how]) await hook("SessionEnd", { reason: dialect.endReasons[how] });
  if (read(dialect.path(id)).split("\n").length > 2) write(dialect.bookkeeping);
  else if (vendor === "gemini") fs.rmSync(dialect.path(id), { force: true });
  process.exit(status);
}

const child = (code) => spawn(process.execPath, ["-e", code], { stdio: "ignore" });

const COMMANDS = {
  "/quit": () => leave("quit", 0),
  "/exit-with": (status) => process.exit(Number(status)),
  "/end-hook": () => hook("SessionEnd", { reason: "other" }),
  "/clear": async (next) => {
    if (dialect.endReasons.clear) await hook("SessionEnd", { reason: dialect.endReasons.clear });
    [id, source] = [next ?? randomUUID(), "clear"];
    if (vendor === "claude") write(dialect.bookkeeping);
    if (vendor !== "codex") await greet();
  },
  "/nest": () => new Promise((resolve) => spawn(vendor, ["-p", "nested"], { stdio: "ignore" }).on("exit", resolve)),
  "/ask": () => hook("Notification", { notification_type: "permission_prompt", message: "May I?" }),
  "/subagent": () => hook("SubagentStart", { agent_id: "a1", agent_type: "general-purpose" }),
  "/schedule": () => hook("Stop", { session_crons: [{ id: "c1" }] }),
  "/burn": () => child("for (;;);"),
  "/idle-child": () => child("setInterval(() => {}, 1e6)"),
  "/stubborn-child": () =>
    child(`for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => {});
      setInterval(() => {}, 1e6); fs.writeFileSync(${JSON.stringify(control("stubborn"))}, String(process.pid))`),
};

async function submit(text) {
  const [word, argument] = text.split(" ");
  if (!text.trim() || isLeaving) return;
  console.log(`> ${text}`);
  if (COMMANDS[word]) return COMMANDS[word](argument);
  if (quirk("deaf")) return fs.rmSync(control("deaf"));
  await greet();
  await hook("UserPromptSubmit", { prompt: text });
  await gate("prompt");
  write(...(quirk("new-format") ? [{ type: "never-seen" }] : dialect.prompt(quirk("rewrite") || text)));
  await gate("answer");
  await hook("Stop", {
    background_tasks: text.includes("BACKGROUND") ? [{ type: "shell", status: "running" }] : [],
    session_crons: text.includes("CRON") ? [{ id: "c1" }] : [],
  });
  write(...dialect.reply(`Answer to: ${text}`));
}

const unbracketed = (keys) => keys.replaceAll("\x1b[200~", "").replaceAll("\x1b[201~", "").trimEnd();
const showInputLine = () => vendor === "gemini" && console.log("> Type your message");

function listen() {
  let queue = Promise.resolve();
  let line = "";
  process.stdin.setRawMode(true).setEncoding("utf8");
  process.stdout.write("\x1b[?2004h");
  process.stdin.on("data", (keys) => {
    if (keys === "\x03") process.kill(process.pid, "SIGINT");
    if (keys.endsWith("\r") && quirk("drops-enter")) {
      fs.rmSync(control("drops-enter"));
      line += keys.slice(0, -1);
      return console.log(`> ${unbracketed(line)}`);
    }
    const lines = (line + keys).split("\r");
    line = lines.pop();
    for (const text of lines) queue = queue.then(() => submit(unbracketed(text))).then(showInputLine);
  });
}

async function main() {
  const rivals = read(control("launches")).split("\n").filter(Boolean).map(JSON.parse);
  const isAlive = (pid) => /^\d+ \(.*\) [^Z]/.test(read(`/proc/${pid}/stat`));
  const overlaps = [...rivals.filter((other) => other.id === id).map(({ pid }) => pid), quirk("stubborn") || 0].some(
    isAlive,
  );
  const { pid, env } = process;
  fs.appendFileSync(control("launches"), `${JSON.stringify({ pid, id, args, cwd: process.cwd(), env, overlaps })}\n`);
  console.log(`${vendor} stand-in`);
  if (fs.existsSync(dialect.path(id)) !== Boolean(resumed)) process.exit(1);
  for (const stream of [process.stdin, process.stdout]) stream.on("error", () => {});
  setInterval(() => {}, 1e6);
  process.on("SIGHUP", () => leave("signal", 0));
  process.on("SIGTERM", async () => {
    if (quirk("ignore-term")) return;
    isLeaving = true;
    await gate("term");
    await leave("signal", 143);
  });
  await gate("start");
  if (args.includes("-p")) return submit(after("-p")).then(() => leave("signal", 0));
  if (process.stdin.isTTY) listen();
  if (vendor === "codex" && quirk("dialog")) console.log("Trust this folder?\nenter confirm · esc skip");
  if (vendor === "codex") await gate("dialog");
  console.log("ready");
  if (vendor !== "codex") await greet();
  await gate("load");
  if (vendor === "gemini" && resumed) write({ $set: { sessionId: id } });
}

main();
