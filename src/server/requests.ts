import * as z from "zod/mini";
import { toWireId } from "../protocol/ids.ts";
import { DEATH_CAUSES, ENDING_HINTS } from "../protocol/views.ts";

/** A string that `convert` accepts, as what it converts to. */
function converted<Value>(expected: string, convert: (text: string) => Value | null): z.ZodMiniType<Value> {
  const error = `must be ${expected}`;
  return z.pipe(
    z.string({ error }).check(z.refine((text) => convert(text) !== null, { error })),
    z.transform((text: string) => convert(text) as Value),
  );
}

/** Text that is fit to store: SQLite would cut it at a NUL. */
export function storable(text: string, maxChars: number): string {
  return text.slice(0, maxChars).replaceAll("\0", "\ufffd").toWellFormed();
}

const text = (maxChars: number): z.ZodMiniType<string> => converted("text", (value) => storable(value, maxChars));
const label = z.nullish(text(200));

function toMilliseconds(value: string): number | null {
  const time = /^\d{4}-\d\d-\d\dT/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(time) ? null : time;
}

const instant = z.nullish(converted("an ISO 8601 time", toMilliseconds));

export const wireId = converted("an id of at most 128 letters, digits, dashes and underscores", toWireId);
/** Any agent's sessions are kept: kcap knows more of them, and so may a newer lastword. */
export const vendorName = converted("a word of at most 32 letters and digits", (name) =>
  /^[a-z][a-z0-9]{0,31}$/i.test(name) ? name.toLowerCase() : null,
);
export const MAX_SUMMARY_CHARS = 100_000;
export const titleText = text(200);

const location = z.nullish(text(4096));

export const repository = z.object({
  remote_url: location,
  expanded_url: location,
  root: location,
  user_name: label,
  host: label,
  owner: label,
  repo_name: label,
  branch: label,
});

const line = z
  .string({ error: "must be text" })
  .check(z.refine((value) => !value.includes("\n"), { error: "must be one line, with no line feed" }));
const lineNumber = z.int({ error: "must be a whole number" }).check(z.gte(0, { error: "must be 0 or more" }));

const stream = { session_id: wireId, agent_id: z.nullish(wireId) };
const numbering = {
  line_numbers: z.array(lineNumber, { error: "must be a list of numbers" }),
  repository: z.nullish(repository),
  vendor: z.nullish(vendorName),
};

/** A batch less its lines. */
export const batchHead = z.object({ ...stream, ...numbering });

export const batch = z
  .object({ ...stream, lines: z.array(line, { error: "must be a list of lines" }), ...numbering })
  .check(
    z.refine((value) => value.lines.length === value.line_numbers.length, {
      error: "must have one number for each line",
      path: ["line_numbers"],
    }),
  );

const whereabouts = { session_id: wireId, cwd: location, workspace_root: location, repository: z.nullish(repository) };

const amount = z.int().check(z.gte(0));
const upTo = <Item extends z.ZodMiniType>(limit: number, item: Item): z.ZodMiniArray<Item> =>
  z.array(item).check(z.maxLength(limit));

const worktree = z.object({
  git: z.enum(["asked", "later", "none"]),
  commits: upTo(1000, z.object({ hash: text(64), subject: text(500) })),
  uncommitted: upTo(1000, text(500)),
  uncommitted_count: amount,
});

const statusFields = {
  started_at: instant,
  activity: z.nullish(z.enum(["working", "waiting", "idle", "unknown"])),
  hint: z.nullish(z.enum(ENDING_HINTS)),
  gaps: z.nullish(upTo(1000, z.object({ agent_id: z.nullish(wireId), line: amount, cause: text(40), bytes: amount }))),
  worktree: z.nullish(worktree),
};
/** A field that we cannot understand, perhaps a later client's, must not cost the start or end that it comes with. */
const ifUnderstood = <Value>(
  schema: z.ZodMiniType<Value>,
): z.ZodMiniCatch<z.ZodMiniOptional<z.ZodMiniNullable<z.ZodMiniType<Value>>>> => z.catch(z.nullish(schema), null);

const carriedStatus = ifUnderstood(z.object(statusFields));
const seconds = ifUnderstood(z.number().check(z.gt(0)));
const summaryWish = ifUnderstood(z.literal("off"));

export const runStatus = z.object({ session_id: wireId, ...statusFields });
export const sessionStart = z.object({
  ...whereabouts,
  source: label,
  model: label,
  started_at: instant,
  lease_seconds: seconds,
  renew_seconds: seconds,
  summary: summaryWish,
  default_visibility: ifUnderstood(text(40)),
  user: ifUnderstood(text(200)),
  machine: ifUnderstood(text(200)),
  /** All that kcap says of its machine. */
  harness_inventory: ifUnderstood(z.object({ machine_id: label })),
});
export const renewal = z.object({ session_id: wireId, started_at: instant });
export const sessionEnd = z.object({
  ...whereabouts,
  reason: label,
  end_detail: label,
  end_cause: ifUnderstood(z.enum(DEATH_CAUSES)),
  summary: summaryWish,
  ended_at: instant,
  status: carriedStatus,
});
export const subagentEvent = z.object({ session_id: wireId, agent_id: wireId, agent_type: label });
export const turnStop = z.object({ session_id: wireId });
export const notification = z.object({ session_id: wireId, message: text(500), notification_type: text(200) });
export const title = z.object({ session_id: wireId, title: titleText });
export const whatsDone = z.object({
  session_id: wireId,
  content: text(MAX_SUMMARY_CHARS),
  model: label,
  ended_at: instant,
  status: carriedStatus,
});

export type RepositoryFacts = z.output<typeof repository>;
export type ReceivedBatch = z.output<typeof batch>;
export type RunStatus = Omit<z.output<typeof runStatus>, "session_id">;
export type SessionStart = z.output<typeof sessionStart>;
export type SessionEnd = z.output<typeof sessionEnd>;
export type SubagentEvent = z.output<typeof subagentEvent>;
export type WhatsDone = z.output<typeof whatsDone>;
