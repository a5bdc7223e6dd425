// Every route and hub method, against every role. Ada has a session that is the team's and one that is private.
import { expect } from "vitest";
import { createApp } from "../../src/server/http/app.ts";
import { METHODS } from "../../src/server/hub/methods.ts";
import { LIMITS } from "../../src/server/limits.ts";
import { hashOf } from "../../src/server/secrets.ts";
import { storeAt, withAccounts } from "../../src/server/store/engines.ts";
import { until } from "../support/until.ts";
import { describeEachDatabase } from "./databases.ts";
import { at, batchOf, Client, prompt, TOKEN, test } from "./support.ts";
import { browserOf, eventsOf } from "./team.ts";

const ROLES = ["nobody", "revoked", "owner", "member", "member's browser", "admin", "shared token"];

/** The statuses, in the order of `ROLES`. A pair is for the team's session and for the private one. */
const RULES = {
  anyone: [200, 200, 200, 200, 200, 200, 200],
  redirects: [303, 303, 303, 303, 303, 303, 303],
  signedIn: [401, 401, 200, 200, 200, 200, 200],
  token: [401, 401, 200, 200, 401, 200, 200],
  admin: [401, 401, 403, 403, 401, 200, 200],
  reads: [401, 401, 200, [200, 404], [200, 404], [200, 404], [200, 404]],
  writes: [401, 401, 200, [403, 404], 401, [403, 404], [403, 404]],
  deletes: [401, 401, 200, [403, 404], [403, 404], 200, 200],
};

const under = (prefix: string, names: string) => names.split(" ").map((name) => prefix + name);

const ROUTES: Record<keyof typeof RULES, string[]> = {
  anyone: [...under("GET /", "auth/config health main.js main.css icon.svg"), "POST /signout"],
  redirects: ["GET /signin"],
  signedIn: ["GET /", ...under("GET /api/", "me events overview search usage sessions standings")],
  token: under("POST /", "auth/ticket signin hubs/sessions/negotiate hooks/import"),
  admin: ["GET /metrics"],
  reads: [
    "GET /api/sessions/:id",
    ...under("GET /api/sessions/:id/", "summary changes markdown last-line transcript recap conversation"),
  ],
  writes: under(
    "POST /hooks/",
    "session-start/:vendor? session-end/:vendor? lease subagent-start subagent-stop stop status notification whats-done session-title set-title transcript",
  ),
  deletes: ["DELETE /api/sessions/:id"],
};

const CALLS = {
  WatcherConnect: (id) => [id, null],
  SendTranscriptBatch2: (id) => [batchOf(["forged"], 50, { session_id: id })],
  SendTranscriptBatch: (id) => [id, null, ["forged"], [51], null, "claude"],
  SendTitle: (id) => [id, "forged", null, 0, 0, 0, 0],
  UpdateTitle: (id) => [id, "forged", null, 0, 0, 0, 0],
  // It lets go of the caller's own watcher, so it needs no right.
  WatcherDrainComplete: (id) => [id, null],
};

const spent = (id: string) =>
  JSON.stringify({
    type: "assistant",
    message: { id, model: id, role: "assistant", content: [], usage: { output_tokens: 7 } },
  });

test("the table has every route and every hub method", () => {
  const routes = createApp({ limits: LIMITS }, {}, "").routes.filter(({ method }) => method !== "ALL");
  expect([...new Set(routes.map(({ method, path }) => `${method} ${path}`))].sort()).toEqual(
    Object.values(ROUTES).flat().sort(),
  );
  expect(Object.keys(METHODS).sort()).toEqual(Object.keys(CALLS).sort());
});

describeEachDatabase((create) => {
  async function setUp(box, serve) {
    const location = await create(box);
    const { url } = await serve({ openStore: storeAt(location) });
    const revoke = (name) => withAccounts(location, (accounts) => accounts.revokeToken(name));
    await withAccounts(location, async (accounts) => {
      for (const name of ["ada", "bo", "cy", "root"])
        await accounts.addToken({ name, role: name === "root" ? "admin" : "member", createdAt: 0 }, hashOf(name));
      await accounts.revokeToken("cy");
    });
    const [ada, bo] = [new Client(url, "ada"), new Client(url, "bo")];
    const clients = [
      new Client(url, null),
      new Client(url, "cy"),
      ada,
      bo,
      await browserOf(bo),
      new Client(url, "root"),
      new Client(url, TOKEN),
    ];
    let serial = 0;
    const record = async (word: string) => {
      const session_id = `${word}${serial++}`;
      const repository = { repo_name: word };
      await ada.start(0, { session_id, repository, default_visibility: word === "secret" ? "private" : undefined });
      await ada.send([prompt(`${word} plans`), spent(session_id)], 0, { session_id });
      return session_id;
    };
    return { ada, bo, clients, revoke, record, both: async () => [await record("common"), await record("secret")] };
  }

  test("each route answers each role as the table says, and only the owner changes anything", async ({
    box,
    serve,
  }) => {
    const { ada, clients, both } = await setUp(box, serve);
    for (const [index, role] of ROLES.entries()) {
      const ids = await both();
      const standing = () => Promise.all(ids.map((id) => ada.session(id).then(({ ending: _, ...rest }) => rest)));
      const before = await standing().then(standing);
      for (const [rule, routes] of Object.entries(ROUTES)) {
        if (rule === "deletes" && role !== "owner") expect(await standing(), role).toEqual(before);
        for (const route of routes.filter((each) => each !== "POST /signout")) {
          const [method, path] = route.split(" ");
          const statuses = [];
          for (const id of ids) {
            const fields = {
              agent_id: "a",
              message: "m",
              notification_type: "permission",
              content: "forged",
              title: "forged",
            };
            const calls = [{ path: "/hooks/session-title", body: fields }];
            const sessions = [{ session_id: id, vendor: "claude", calls }];
            const sent = { ...batchOf(["forged"], 9), ...fields, sessions, session_id: id, started_at: at(0) };
            const body = `${JSON.stringify(sent)}\n`;
            const response = await clients[index].fetch(path.replace(":id", id).replace(":vendor?", "claude"), {
              method,
              body: method === "POST" ? body : undefined,
            });
            await response.body?.cancel();
            statuses.push(response.status);
          }
          const wanted = RULES[rule][index];
          expect(statuses, `${route} as ${role}`).toEqual(Array.isArray(wanted) ? wanted : [wanted, wanted]);
        }
      }
      expect((await clients[index].fetch("/signout", { method: "POST" })).status).toBe(RULES.anyone[index]);
    }
  });

  test("each hub method works only for the owner, and nobody else stops her watcher", async ({ box, serve }) => {
    const { ada, clients, both } = await setUp(box, serve);
    const ids = await both();
    const watching = await ada.link();
    for (const id of ids) await watching.invoke("WatcherConnect", id, null);
    for (const [index, role] of ROLES.entries()) {
      if (RULES.token[index] === 401) await expect(clients[index].link(), role).rejects.toThrow("401");
      if (RULES.token[index] === 401 || role === "owner") continue;
      const link = await clients[index].link();
      for (const [method, argsFor] of Object.entries(CALLS)) {
        const errors = await Promise.all(ids.map((id) => link.invoke(method, ...argsFor(id)).then(() => "", String)));
        const wanted =
          method === "WatcherDrainComplete"
            ? ["", ""]
            : [expect.stringContaining("belongs to ada"), expect.stringContaining("has no session")];
        expect(errors, `${method} as ${role}`).toEqual(wanted);
      }
      for (const session_id of ids) await expect(clients[index].end(1, { session_id })).rejects.toThrow(/40[34]/);
    }
    expect([watching.stopReason(), JSON.stringify(await ada.json("/api/sessions")).includes("forged")]).toEqual([
      undefined,
      false,
    ]);
    for (const [method, argsFor] of Object.entries(CALLS)) await watching.invoke(method, ...argsFor(ids[1]));
    expect(await ada.session(ids[1])).toMatchObject({ title: "forged", lines: 4, owner: "ada", visibility: "private" });
  });

  test("a private session is in nobody else's list, search, usage, events or metrics, even once deleted", async ({
    box,
    serve,
  }) => {
    const { ada, clients, both, record } = await setUp(box, serve);
    const readers = clients.slice(2);
    const streams = await Promise.all(readers.map(eventsOf));
    const [, secret] = await both();
    await ada.json("/api/search");
    const paths = [
      ...under("/api/sessions", " ?q=plans ?id=secret ?state=active ?repository=secret"),
      "/api/overview",
      ...under("/api/search", " ?q=plans ?q=secret+plans ?user=ada"),
      ...under("/api/usage?by=", "session repo model"),
    ];
    for (const api of readers) {
      for (const path of paths)
        expect([path, JSON.stringify(await api.json(path)).includes("secret")]).toEqual([path, api === ada]);
      expect((await api.json("/api/overview")).counts.active).toBe(api === ada ? 2 : 1);
      expect((await api.json("/api/usage?by=user")).rows).toMatchObject([
        { key: "ada", output_tokens: api === ada ? 14 : 7 },
      ]);
    }
    for (const api of readers)
      expect((await api.json(`/api/standings?ids=${secret},other`)).standings).toEqual([
        api === ada ? "held" : "unknown",
        "unknown",
      ]);
    const metrics = await (await clients.at(-1).fetch("/metrics")).text();
    expect([/^lastword_up 1$/m.test(metrics), /secret|ada/.test(metrics)]).toEqual([true, false]);

    await ada.json(`/api/sessions/${secret}`, { method: "DELETE" });
    const last = await record("common");
    await until(() => streams.every(({ text }) => text.includes(last)));
    expect(streams.map(({ text }) => text.includes("secret"))).toEqual(readers.map((api) => api === ada));
    for (const api of readers)
      expect((await (await api.fetch(`/api/sessions/${secret}`)).json()).deleted).toBe(api === ada || undefined);
  });

  test("a revoked token loses its busy link at once, and its idle link, events, browser and tickets too", async ({
    box,
    serve,
  }) => {
    const { ada, bo, revoke, record } = await setUp(box, serve);
    const session_id = await record("common");
    const [busy, idle, others] = [await ada.link(), await ada.link(), await bo.link()];
    const browser = await browserOf(ada);
    const events = await eventsOf(browser);
    const { ticket } = await ada.json("/auth/ticket", { method: "POST" });

    await revoke("ada");

    await expect(busy.invoke("SendTranscriptBatch2", batchOf(["late"], 5, { session_id }))).rejects.toThrow("closed");
    expect((await browser.fetch("/api/sessions")).status).toBe(401);
    expect((await browser.fetch(`/signin?ticket=${ticket}`)).headers.get("Set-Cookie")).toBeNull();
    expect(await idle.farewell()).toContain("revoked");
    await until(() => events.isClosed);
    expect([(await bo.session(session_id)).lines, await others.invoke("WatcherConnect", "bos", null)]).toEqual([2, 0]);
  });
});
