import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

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
