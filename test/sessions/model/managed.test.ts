import fc from "fast-check";
import { expect, test } from "vitest";
import type { ManagedEvent } from "../../../src/sessions/model/managed/events.ts";
import { isManaged, type ManagedSession } from "../../../src/sessions/model/managed/session.ts";
import type { Owed } from "../../../src/sessions/model/record.ts";
import { needsSupervisor } from "../../../src/sessions/model/record.ts";
import { type SessionEvent, transition } from "../../../src/sessions/model/transition.ts";

const realm = { host: "host", boot: "boot", namespace: "pids" };
const caller = { server: "builtin", realm };
const processOf = (pid: number) => ({ pid, start: "1", ...realm });
const message = (at: number) => ({ id: String(at), text: "hi", typed: null });

type Move = (session: ManagedSession, at: number) => SessionEvent;
const managed = (event): SessionEvent => ({ type: "managed", event: event as ManagedEvent });
const intent =
  (type: string, more = (_at: number) => ({})): Move =>
  (_, at) =>
    managed({ intent: { type, at, caller, ...more(at) } });
const progress =
  (type: string, more = {}): Move =>
  (session, at) =>
    managed({ launch: session.managed.launches, progress: { type, at, ...more } });

const MOVES: Record<string, Move> = {
  stop: intent("stop"),
  restart: intent("restart"),
  remove: intent("remove"),
  send: intent("send", (at) => ({ message: message(at) })),
  hold: intent("hold", () => ({ held: true })),
  sleep: intent("sleep", () => ({ sleep: { trigger: "asked", transcriptSize: 0 } })),
  admitted: progress("admitted"),
  launching: progress("launching", { resumes: true, unrecorded: null, transcriptSize: 0 }),
  up: progress("up", { pane: { id: "%0", wrapper: processOf(1) }, program: processOf(2) }),
  quit: progress("exited", { crash: null }),
  crash: progress("exited", { crash: { note: "exit 3", cause: "exit", detail: "" } }),
  vanished: progress("vanished"),
  signalled: progress("signalled"),
  gone: progress("gone", { goneHolders: [processOf(2)], nudge: null }),
  rebooted: progress("rebooted"),
  settled: ({ run }) => ({ type: "settled", run: run.number, drain: { until: 0, final: true } }),
};
// Progress comes more often than commands, or few sequences would get an agent running.
const NAMES = [...Object.keys(MOVES), ...Array(3).fill(["launching", "up", "gone"]).flat()];

test("no sequence of commands and mishaps loses a message, an end, or the finality of rm", () => {
  const property = fc.property(
    fc.boolean(),
    fc.array(fc.constantFrom(...NAMES), { maxLength: 60, size: "max" }),
    (ephemeral, names) => {
      const setup = { key: "k", ephemeral, folder: "/", args: [], caller, used: false, activeAt: 0, inbox: [] };
      const owed: Owed[] = [];
      let session = transition(null, managed({ intent: { type: "run", vendor: "claude", name: "a", setup, at: 0 } }))
        ?.session as ManagedSession;
      const take = (event: SessionEvent) => {
        const step = transition(session, event);
        if (step && isManaged(step.session)) session = step.session;
        owed.push(...(step?.owed ?? []));
      };
      take({ type: "crossed" });
      let isRemoved = false;
      for (const [index, name] of names.entries()) {
        const before = session;
        take(MOVES[name](session, index + 1));
        const { state, listed, run, managed: part } = session;
        isRemoved ||= name === "remove";
        expect(part.stopping !== null).toBe(state === "stopping");
        expect(part.crash !== null).toBe(state === "crashed");
        if (!needsSupervisor(session)) expect([part.launch, run.end === null]).toEqual([null, false]);
        if (isRemoved) expect(!listed || part.stopping?.next === "removed").toBe(true);
        else expect(part.inbox.length).toBeGreaterThanOrEqual(before.managed.inbox.length);
        if (!listed && !isRemoved) expect(ephemeral).toBe(true);
        if (name === "send" && !isRemoved) expect([state, part.stopping?.next]).not.toContain("hibernated");
        if (part.launches > before.managed.launches) expect(before.managed.launch).toBeNull();
        expect(
          transition(session, managed({ launch: part.launches - 1, progress: { type: "vanished", at: 0 } })),
        ).toBeNull();
      }
      const story = owed.map(({ kind, run }) => `${kind} ${run}`);
      expect(story).toEqual(story.map((_, index) => `${index % 2 ? "end" : "start"} ${Math.floor(index / 2) + 1}`));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 200 });
});
