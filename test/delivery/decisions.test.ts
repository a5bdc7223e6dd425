import { afterEach, expect, test, vi } from "vitest";
import { problemWith } from "../../src/client/answers.ts";
import { Unavailable } from "../../src/client/errors.ts";
import { dialThroughProxy } from "../../src/client/proxy.ts";
import { Backoff } from "../../src/delivery/backoff.ts";
import { describeRepository } from "../../src/sessions/inspect/repository.ts";

afterEach(() => vi.unstubAllEnvs());

test.for([
  ["git@example.com:acme/demo.git", "git@example.com:acme/demo.git", "example.com", "acme", "demo"],
  ["ssh://git@example.com:2222/acme/demo", "ssh://git@example.com:2222/acme/demo", "example.com", "acme", "demo"],
  [
    "https://token@example.com/group/sub/demo.git/",
    "https://example.com/group/sub/demo.git/",
    "example.com",
    "group/sub",
    "demo",
  ],
  ["https://me:p@ss/word@example.com/acme/demo?key=1", "https://example.com/acme/demo", "example.com", "acme", "demo"],
  ["/srv/git/demo.git", "/srv/git/demo.git", undefined, undefined, undefined],
])("reads the remote %s", ([remote, remote_url, host, owner, repo_name]) => {
  expect(describeRepository(`remote.fork.url x\nremote.origin.url ${remote}\n`, "")).toEqual({
    remote_url,
    host,
    owner,
    repo_name,
  });
});

test("honours NO_PROXY, and never proxies loopback", () => {
  for (const name of ["https_proxy", "HTTPS_PROXY"]) vi.stubEnv(name, "http://127.0.0.1:1");
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, ".inside.invalid");
  const hosts = ["team.invalid", "team.inside.invalid", "localhost", "127.0.0.2", "[::1]"];
  expect(hosts.filter((host) => dialThroughProxy(new URL(`https://${host}`)))).toEqual(["team.invalid"]);
});

test("reads Retry-After as seconds or a date, and waits an hour at most", () => {
  const notBefore = (retryAfter) =>
    problemWith({ status: 429, text: "", isHtml: false, retryAfter }, "x", 1000).notBefore;
  expect(["5", new Date(9000).toUTCString(), "999999", "soon", null].map(notBefore)).toEqual([
    6000,
    9000,
    3_601_000,
    null,
    null,
  ]);
});

test("retries at most 10 s apart for 10 minutes, then each minute, and a refused token no faster than 7 s", () => {
  const backoff = new Backoff();
  const pauses = [];
  for (let now = 0; now < 15 * 60_000; now = backoff.nextAt) {
    backoff.failed(new Unavailable("down"), now, 1);
    pauses.push([now, backoff.nextAt - now]);
  }
  expect(Math.max(...pauses.filter(([now]) => now < 20_000).map(([, pause]) => pause))).toBeLessThan(3000);
  expect(Math.max(...pauses.filter(([now]) => now < 600_000).map(([, pause]) => pause))).toBeLessThanOrEqual(10_000);
  expect(pauses.at(-1)[1]).toBe(60_000);
  backoff.reset();
  backoff.failed(new Unavailable("no", { kind: "token" }), 0, 0);
  expect(backoff.nextAt).toBe(7000);
});
