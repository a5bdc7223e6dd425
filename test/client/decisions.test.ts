import { afterEach, expect, test, vi } from "vitest";
import { problemWith } from "../../src/client/answers.ts";
import { dialThroughProxy } from "../../src/client/proxy.ts";

afterEach(() => vi.unstubAllEnvs());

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
