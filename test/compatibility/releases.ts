import { spawnSync } from "node:child_process";
import { describe } from "vitest";
import { FIRST_RELEASE } from "../support/release.ts";
import { ROOT } from "../support/sandbox.ts";

/** Every released commit. What one of them wrote or started must go on working. */
const RELEASES = [FIRST_RELEASE];

/** Defines tests once for each release. A copy of the source with no history has none to build. */
export function describeEachRelease(name: string, define: (release: string) => void) {
  for (const release of RELEASES) {
    const isMissing = spawnSync("git", ["cat-file", "-e", `${release}^{commit}`], { cwd: ROOT }).status !== 0;
    const title = `${name} ${release.slice(0, 7)}${isMissing ? " (skipped: git does not have that commit)" : ""}`;
    describe.concurrent(title, { skip: isMissing }, () => define(release));
  }
}
