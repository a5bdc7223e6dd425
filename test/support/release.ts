import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, type Sandbox } from "./sandbox.ts";

export const FIRST_RELEASE = "22cee93517c15b3b2bc87035f110e68510e27193";

/** Built once, from git, against this checkout's node_modules so that no network is needed. */
function distOf(release: string) {
  const folder = join(ROOT, ".cache", "releases", release);
  if (existsSync(folder)) return join(folder, "dist");
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  const input = execFileSync("git", ["archive", release, "src", "scripts", "package.json", "tsconfig.json"], {
    cwd: ROOT,
    maxBuffer: 2 ** 26,
  });
  execFileSync("tar", ["-x"], { cwd: draft, input });
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: draft });
  try {
    renameSync(draft, folder);
  } catch {
    // Another worker was quicker.
    rmSync(draft, { recursive: true });
  }
  return join(folder, "dist");
}

/** Makes `release` the sandbox's lastword. The returned function upgrades it to this checkout's, in the same place. */
export function installRelease(box: Sandbox, release: string) {
  const folder = join(box.root, "package");
  cpSync(distOf(release), join(folder, "dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  box.entry = join(folder, "dist", "lastword.cjs");
  return () => {
    cpSync(join(ROOT, "dist"), join(folder, "next"), { recursive: true });
    // File by file, because a running process may start another at any moment.
    const entries = readdirSync(join(folder, "next"), { recursive: true, withFileTypes: true });
    for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
      const target = join(parentPath, name).replace(join(folder, "next"), join(folder, "dist"));
      mkdirSync(dirname(target), { recursive: true });
      renameSync(join(parentPath, name), target);
    }
  };
}
