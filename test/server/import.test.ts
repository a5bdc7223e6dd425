import { expect } from "vitest";
import { storeAt } from "../../src/server/store/engines.ts";
import { describeEachDatabase } from "./databases.ts";
import { at, prompt, test } from "./support.ts";

const whole = (session_id: string, line_numbers = [0]) => ({
  session_id,
  vendor: "claude",
  calls: [
    { path: "/hooks/session-start/claude", body: { started_at: at(0) } },
    { path: "/hooks/transcript", body: { session_id: "elsewhere", line_numbers } },
    { path: "/hooks/session-end/claude", body: { ended_at: at(1) } },
    { path: "/hooks/whats-done", body: { content: `About ${session_id}ish`, ended_at: at(1) } },
  ],
});

const bodyOf = (sessions: object[], ...lines: string[]) => [JSON.stringify({ sessions }), ...lines, ""].join("\n");
const post = (api, body) => api.fetch("/hooks/import", { method: "POST", body });

describeEachDatabase((create) => {
  test("stores each new session whole, and leaves one that is known or deleted as it is", async ({ serve, box }) => {
    const api = await serve({ openStore: storeAt(await create(box)) });
    for (const session_id of ["known", "gone"]) await api.send(["mine"], 0, { session_id });
    await api.json("/api/sessions/gone", { method: "DELETE" });
    const lines = [prompt("Théière ✓"), "not JSON\r"];
    const answer = await post(
      api,
      bodyOf([whole("known", [1]), whole("fresh", [0, 5]), whole("gone")], "x", ...lines, "y"),
    );
    expect(await answer.json()).toEqual({ recorded: ["fresh"] });
    expect([await api.transcript("fresh"), await api.transcript("known")]).toEqual([`${lines.join("\n")}\n`, "mine\n"]);
    expect(await api.session("fresh")).toMatchObject({
      status: "ended",
      summary: "About freshish",
      title: "Théière ✓",
    });
    expect((await api.json("/api/search?q=freshish")).hits).toMatchObject([{ type: "whats_done" }]);
    expect(await api.json("/api/standings?ids=fresh,gone,elsewhere")).toEqual({
      standings: ["held", "deleted", "unknown"],
    });
  });
});

test("a body that is wrong anywhere stores nothing, and the answer says why", async ({ api }) => {
  const odd = { ...whole("b"), calls: [{ path: "/hooks/lease", body: {} }] };
  for (const [body, why] of [
    [bodyOf([whole("a"), whole("b")], "x"), "more numbers than"],
    [bodyOf([whole("a")], "x", "y"), "more lines than"],
    [bodyOf([whole("a")], "x").slice(0, -1), "line feed"],
    [Buffer.from(bodyOf([whole("a")], "\xff"), "latin1"), "UTF-8"],
    [bodyOf([whole("a"), odd], "x"), "holds only"],
    [bodyOf([whole("a"), whole("../b")], "x", "y"), "session_id"],
    ["", "not valid JSON"],
  ]) {
    const answer = await post(api, body);
    expect([answer.status, (await answer.json()).error]).toEqual([400, expect.stringContaining(why)]);
  }
  expect(await api.json("/api/sessions")).toEqual([]);
});
