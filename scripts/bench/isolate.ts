import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../test/support/sandbox.ts";

export const KCAP_VERSION = "1.2.0";
const FOLDER = join(ROOT, ".cache", `kcap-${KCAP_VERSION}`);
const PACKAGES = join(FOLDER, "node_modules", "@kurrent");

export const KCAP_LAUNCHER = join(PACKAGES, "kcap", "bin", "kcap.js");
export const KCAP_BINARY = join(PACKAGES, `kcap-linux-${process.arch}`, "bin", "kcap");

/** Without its install script, which would edit the user's agent settings. */
export function installKcap(): void {
  if (existsSync(KCAP_BINARY)) return;
  mkdirSync(FOLDER, { recursive: true });
  const flags = ["--prefix", FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"];
  spawnSync("npm", ["install", ...flags, `@kurrent/kcap@${KCAP_VERSION}`], {
    stdio: ["ignore", 2, 2],
    timeout: 300_000,
  });
  if (!existsSync(KCAP_BINARY)) throw new Error(`Could not install kcap ${KCAP_VERSION}; npm's messages are above.`);
}

export function hasOnlyLoopback(): boolean {
  return Object.keys(networkInterfaces()).join() === "lo";
}

/** Runs this program again in a network namespace of its own, and returns its exit status. */
export function rerunIsolated(extraArgs: string[]): number {
  const namespaces = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const inside = [
    "sh",
    "-c",
    'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
    "sh",
    ...process.argv,
    ...extraArgs,
  ];
  if (spawnSync("unshare", [...namespaces, "true"]).status !== 0) {
    throw new Error(
      "Cannot make a network namespace. The benchmark needs `unshare`, `ip`, and root or user namespaces.",
    );
  }
  // Ctrl-C reaches the child too, which has processes to end before we may return.
  process.on("SIGINT", () => {});
  return spawnSync("unshare", [...namespaces, ...inside], { stdio: "inherit" }).status ?? 1;
}
