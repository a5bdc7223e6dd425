import { once } from "node:events";
import { createServer } from "@mswjs/http-middleware";
import { delay, HttpResponse, http } from "msw";
import { describe } from "vitest";
import { test as base, prompt, quiet, reply, sample } from "../support/agent.ts";
import { until } from "../support/until.ts";

/** A server of msw handlers with no hub, so everything arrives over HTTP. */
const test = base.extend({
  mock: async ({ box }, use) => {
    const mock = {
      requests: [],
      stalls: null,
      wantsSummary: false,
      to: (part) => mock.requests.filter(({ path }) => path.includes(part)),
    };
    const server = createServer(
      http.all("*", async ({ request }) => {
        const path = new URL(request.url).pathname;
        mock.requests.push({
          path,
          body: await request
            .clone()
            .json()
            .catch(() => null),
        });
        if (mock.stalls?.test(path)) await delay("infinite");
      }),
      http.get("/auth/config", () => HttpResponse.json({ provider: "None" })),
      http.post("/hooks/session-end/:vendor", () => HttpResponse.json({ generate_whats_done: mock.wantsSummary })),
      http.post("/hooks/*", () => HttpResponse.json({})),
      http.all("*", () => new HttpResponse(null, { status: 404 })),
    ).listen(0, "127.0.0.1");
    await once(server, "listening");
    box.env.LASTWORD_URL = `http://127.0.0.1:${server.address().port}`;
    await use(mock);
    server.close();
    server.closeAllConnections();
  },
});

async function killWatched(agent, ...flags) {
  const watcher = await agent.watch(...flags);
  await agent.die();
  return watcher.exited;
}

describe.concurrent("the end of an orphaned session", () => {
  test("has the documented payload, and no repository outside one", async ({ agent, mock, box, expect }) => {
    agent.write(prompt("Add a retry"));
    const before = Date.now();
    expect((await killWatched(agent)).code).toBe(0);
    const [{ body }, ...others] = mock.to("session-end");
    expect(others).toEqual([]);
    expect(body).toEqual({
      session_id: agent.id,
      transcript_path: agent.transcript,
      cwd: box.project,
      hook_event_name: "session_end",
      reason: "parent_exited",
      ended_at: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    });
    expect(Date.parse(body.ended_at)).toBeGreaterThanOrEqual(before);
  });

  test("names the repository, without its credentials", async ({ agent, mock, box, expect }) => {
    const remote = "https://someone:hunter2hunter2@git.example/acme/demo.git";
    const setUp = `git init -q -b trunk && git config user.name Dev && git config user.email dev@example.invalid && git remote add origin ${remote}`;
    await box.spawn("sh", ["-c", setUp]).exited;
    agent.write(prompt("Add a retry"));
    await killWatched(agent);
    const repository = {
      user_name: "Dev",
      user_email: "dev@example.invalid",
      remote_url: "https://git.example/acme/demo.git",
      host: "git.example",
      owner: "acme",
      repo_name: "demo",
      branch: "trunk",
    };
    for (const route of ["session-start", "transcript", "session-end"])
      expect(mock.to(route)[0].body.repository).toEqual(repository);
  });

  test.for(["claude", "codex", "GEMINI"])("goes to the route of %s", async (vendor, { agent, mock, expect }) => {
    const name = vendor.toLowerCase();
    const lines = agent.write(...sample(name, "killed-mid-turn"));
    await killWatched(agent, "--vendor", vendor);
    expect(mock.to("/hooks/session-end").map(({ path }) => path)).toEqual([`/hooks/session-end/${name}`]);
    expect(mock.to("/hooks/session-start").map(({ path }) => path)).toEqual([`/hooks/session-start/${name}`]);
    expect(mock.to("/hooks/transcript").flatMap(({ body }) => body.lines)).toEqual(lines);
  });

  test.for(["../admin", "cursor", ""])(
    "is refused for the vendor %j before any request",
    async (vendor, { agent, mock, expect }) => {
      agent.write(prompt("Add a retry"));
      const { code, stderr } = await killWatched(agent, "--vendor", vendor);
      expect(code).toBe(2);
      expect(stderr).toContain("claude, codex, gemini");
      expect(mock.requests).toEqual([]);
    },
  );

  test.for([
    [true, "extract", 1],
    [false, "extract", 0],
    [true, "off", 0],
  ])(
    "with generate_whats_done %s and summaries %s posts %i",
    async ([wanted, mode, count], { agent, mock, box, expect }) => {
      mock.wantsSummary = wanted;
      box.configure({ summary: { mode } });
      agent.write(prompt("Add a retry"), reply("Added it."));
      await killWatched(agent);
      await quiet(box);
      const summaries = mock.to("whats-done").map(({ body }) => body.content);
      expect(summaries).toEqual(Array(count).fill(expect.stringMatching(/Add a retry[\s\S]*Added it\./)));
    },
  );

  test.for([/auth\/config/, /session-end/])(
    "is left to recovery when %s stalls",
    async (stalls, { agent, mock, expect }) => {
      mock.stalls = stalls;
      agent.write(prompt("Add a retry"));
      const { code, stderr } = await killWatched(agent);
      expect(code).toBe(0);
      expect(stderr).toContain("left to recovery");
      expect(await agent.row()).toMatchObject({ state: "ended", end_reason: "parent_exited", undelivered: true });
      mock.stalls = null;
      await until(() => mock.to("session-end").length > 0);
      await agent.delivered();
      expect(new Set(mock.to("session-end").map(({ body }) => body.ended_at)).size).toBe(1);
    },
  );
});
