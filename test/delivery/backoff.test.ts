import { expect, test } from "vitest";
import { Unavailable } from "../../src/client/errors.ts";
import { Backoff } from "../../src/delivery/backoff.ts";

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
