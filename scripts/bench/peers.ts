import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../test/support/sandbox.ts";

interface Peer {
  name: string;
  version: string;
  folder: string;
  binary: string;
}

function peer(name: string, version: string, binary: string): Peer {
  const folder = join(ROOT, ".cache", `${name.replace(/.*\//, "")}-${version}`);
  return { name, version, folder, binary: join(folder, "node_modules", binary) };
}

const kcap = peer("@kurrent/kcap", "1.2.0", `@kurrent/kcap-linux-${process.arch}/bin/kcap`);

export const KCAP = {
  ...kcap,
  launcher: join(kcap.folder, "node_modules", "@kurrent/kcap/bin/kcap.js"),
  env: (url: string): Record<string, string> => ({ KCAP_URL: url, KCAP_TELEMETRY: "0", DO_NOT_TRACK: "1" }),
};

export const CCUSAGE = peer("ccusage", "20.0.24", `@ccusage/ccusage-linux-${process.arch}/bin/ccusage`);

/** Without install scripts: kcap's would edit the user's agent settings. */
export function installPeers(): void {
  for (const { name, version, folder, binary } of [KCAP, CCUSAGE]) {
    if (existsSync(binary)) continue;
    mkdirSync(folder, { recursive: true });
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    spawnSync("npm", ["install", ...flags, `${name}@${version}`], { stdio: ["ignore", 2, 2], timeout: 300_000 });
    if (!existsSync(binary)) throw new Error(`Could not install ${name} ${version}; npm's messages are above.`);
    chmodSync(binary, 0o755);
  }
}
