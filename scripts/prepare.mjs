// Installs the build tools if they are missing, then builds. A fresh clone has none, and neither has the checkout
// that `npm install -g git+...` makes. Progress goes to stderr, so that stdout stays the command's own.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

if (!["esbuild", "vitest"].every((tool) => existsSync(join(root, "node_modules", tool)))) {
  // An outer `npm install -g` passes its settings down through the environment; the flags undo them.
  const flags = ["--global=false", "--location=project", "--include=dev", "--ignore-scripts", "--dry-run=false"];
  const { status } = spawnSync("npm", ["ci", ...flags, "--no-audit", "--no-fund"], {
    cwd: root,
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
    timeout: 600_000,
  });
  if (status !== 0) {
    console.error("lastword: could not install the build tools. Run `npm ci` to see why.");
    process.exit(1);
  }
}

await import("./build.mjs");
