import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { gapMarker } from "../../src/protocol/wire.ts";
import { linesIn } from "../conversation/support.ts";
import { ID, linesOf, prompt, reply, toolCall, toolResult } from "../server/support.ts";
import { until } from "../support/until.ts";
import { signIn, test } from "./support.ts";

const SESSION = `#/sessions/${ID}`;
const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

test("a session shows its summary, runs, folded calls and gaps, and a command to copy", async ({ api, page }) => {
  await api.start(0);
  await api.send([
    prompt("Go"),
    toolCall("1", "Bash", { command: 'echo "hi"' }),
    toolResult("1", "the output"),
    gapMarker("torn", 80),
  ]);
  await api.end(90, { reason: "other", end_detail: "hibernated" });
  await api.start(100, { source: "resume" });
  await api.end(110);
  await api.hook("whats-done", { content: "All done." });
  await signIn(page, api, SESSION);
  await panel(page, "Summary").getByText("All done.").waitFor();
  expect(await panel(page, "Runs").locator(".badge").allInnerTexts()).toEqual([
    "ended: hibernated",
    "ended: agent exited",
  ]);
  await panel(page, "1 gap").getByText("Line 3").waitFor();
  await page.getByText("Gap: line 3 (80 bytes) is missing").waitFor();
  expect(await page.getByText("the output").count()).toBe(0);
  await page.locator("summary", { hasText: 'Bash echo "hi"' }).press("Enter");
  await page.getByText("the output").waitFor();
  await press(page, "Copy");
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    "claude --resume 5d82df9f-da2f-4a60-861c-1c2eb661679a",
  );
});

test("a presumed end is worded as one, goes when the watcher returns, and gives way to a cause", async ({
  serve,
  page,
}) => {
  const api = await serve({ limits: { sweepMs: 20 } });
  await api.start(0, { lease_seconds: 0.5, renew_seconds: 0.1 });
  const link = await api.link();
  await link.invoke("WatcherConnect", ID, null);
  let isAlive = true;
  const pings = setInterval(() => isAlive && link.send({ type: 6 }), 50);
  link.closed.then(() => clearInterval(pings));
  const badge = (text: RegExp) => page.locator(".headline").getByText(text).waitFor();
  await signIn(page, api, SESSION);
  await badge(/^active/);
  isAlive = false;
  await badge(/^presumed ended$/);
  await page.locator(".warning").getByText("no sign of its watcher since").waitFor();
  await panel(page, "Summary").getByText("the agent may have gone on").waitFor();
  isAlive = true;
  await badge(/^active/);
  await panel(page, "Summary").getByText("It is written when the session ends.").waitFor();
  link.socket.close();
  await api.end(9, { end_cause: "out_of_memory" });
  await badge(/^ended: agent exited$/);
  expect(await panel(page, "Runs").innerText()).toContain("ran 9\u00a0s; it ran out of memory");
});

test("a subagent is nested after the call that made it", async ({ api, page }) => {
  const parent = linesOf("claude", "subagent-parent");
  const agent_id = /"agentId":"(\w+)"/.exec(parent.join())?.[1];
  await api.send(parent);
  await api.hook("subagent-start", { agent_id, agent_type: "Explore" });
  await api.send(linesOf("claude", "subagent-child"), 0, { agent_id });
  await signIn(page, api, SESSION);
  const nested = page.locator("li:has(summary strong:text-is('Agent')) + li .subagent");
  await nested.getByText("Explore").click();
  await nested.locator(".prompt").getByText("child DO_TOOL").waitFor();
});

test("download gives the transcript, and delete asks first", async ({ api, page }) => {
  const lines = linesOf("claude", "one-turn");
  await api.send(lines);
  await signIn(page, api, SESSION);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
  expect(download.suggestedFilename()).toBe(`${ID}.jsonl`);
  expect(readFileSync(await download.path(), "utf8")).toBe(`${lines.join("\n")}\n`);
  await press(page, "Delete");
  await press(page, "Cancel");
  expect(await api.json("/api/sessions")).toHaveLength(1);
  await press(page, "Delete");
  await press(page, "Delete session");
  await page.getByText("No sessions yet").waitFor();
  await page.goto(`${api.url}/${SESSION}`);
  await page.getByText("No such session").waitFor();
});

test("50,000 lines open at their end, page both ways in a bounded window, and follow new lines", async ({
  api,
  page,
}) => {
  const TOTAL = 50_000;
  await api.send(Array.from({ length: TOTAL }, (_, n) => (n % 2 ? reply : prompt)(`message ${n}.`)));
  await signIn(page, api, SESSION);
  const message = (n: number) => page.locator(".message").getByText(`message ${n}.`);
  const shown = async () => (await page.locator(".message p").allInnerTexts()).map((text) => Number(/\d+/.exec(text)));
  const isInView = async (n: number) => {
    const { y = -1 } = (await message(n).boundingBox()) ?? {};
    return y > 0 && y < 720;
  };
  await until(() => isInView(TOTAL - 1));
  expect((await shown()).length).toBeLessThan(200);
  await api.send([prompt(`message ${TOTAL}.`)], TOTAL);
  await until(() => isInView(TOTAL));

  for (let pages = 0; pages < 6; pages++) {
    const [first] = await shown();
    await press(page, "Show earlier");
    await message(first - 1).waitFor();
    expect(await isInView(first)).toBe(true);
  }
  const numbers = await shown();
  expect(numbers).toEqual(Array.from({ length: 600 }, (_, n) => numbers[0] + n));
  await press(page, "Show later");
  await message(numbers[0] + 600).waitFor();
  await press(page, "Go to the start");
  await until(() => isInView(0));
  await press(page, "Go to the end");
  await until(() => isInView(TOTAL));
});

test("new lines do not move someone who is reading further up", async ({ api, page }) => {
  await api.send(Array.from({ length: 50 }, (_, n) => prompt(`message ${n}`)));
  await signIn(page, api, SESSION);
  await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, 300));
  await api.send([reply("something new")], 50);
  await page.getByText("something new").waitFor();
  expect(await page.locator(".scroller").evaluate(({ scrollTop }) => scrollTop)).toBe(300);
});

test("markup stays text everywhere, and nothing overflows a phone in either theme", async ({ api, page }) => {
  const markup = `<img src=x onerror=alert(1)><script>alert(1)</script>[a](javascript:alert(1))${"W".repeat(90)}`;
  await api.start(0, {
    cwd: markup,
    model: markup,
    repository: { repo_name: markup, branch: markup, user_name: markup },
  });
  await api.send([prompt(markup), reply(markup), toolCall("1", markup, { markup }), toolResult("1", markup), markup]);
  await api.hook("subagent-start", { agent_id: "a1", agent_type: markup });
  await api.end(1, { reason: markup });
  await api.hook("whats-done", { content: markup });
  await page.setViewportSize({ width: 340, height: 700 });
  await signIn(page, api);
  const backgrounds = new Set();
  for (const [colorScheme, hash, place] of [
    ["light", "#/", ".preview"],
    ["dark", SESSION, ".message.reply"],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.goto(`${api.url}/${hash}`);
    expect(await page.locator(place).innerText()).toContain(markup);
    for (const fold of await page.locator(".fold.tool summary").all()) await fold.click();
    expect(await page.locator("main :is(img, script, a[href^=javascript])").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor));
  }
  expect(backgrounds.size).toBe(2);
  const policy = (await api.fetch("/")).headers.get("Content-Security-Policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toContain("unsafe");
});

test("a rewind marks what is already shown, and context is folded away from the prompt", async ({ api, page }) => {
  const [dropped, said, ...rest] = linesIn("cases", "rewind-claude-first.jsonl");
  await api.send([dropped, said]);
  await signIn(page, api, SESSION);
  await page.locator(".message", { hasText: "Dropped it." }).waitFor();
  await api.send([...rest, prompt("<ide_selection>Lines 1 to 4</ide_selection>Explain these")], 2);
  await page.locator(".undone", { hasText: "Dropped it." }).waitFor();
  await page.locator("summary", { hasText: "Editor selection Lines 1 to 4" }).waitFor();
  expect(await page.locator("li:not(.undone) .prompt .verbatim").allInnerTexts()).toEqual([
    "Archive the invoices table",
    "Explain these",
  ]);
});
