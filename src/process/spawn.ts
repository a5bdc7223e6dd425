import { closeSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { ensureFolder } from "../base/home.ts";
import { PLATFORM, procPath } from "../base/platform.ts";

export interface SpawnOptions {
  env?: NodeJS.ProcessEnv;
  nodeFlags?: readonly string[];
}

/** The script of the running lastword, with links resolved. */
export function entryScript(): string {
  return realpathSync(process.argv[1] ?? "");
}

/**
 * Starts a lastword command in a session of its own, holding none of our descriptors or folders.
 * Returns its PID, or undefined if it could not be started.
 */
export function spawnDetached(
  args: string[],
  { env = process.env, nodeFlags = [] }: SpawnOptions = {},
): number | undefined {
  const home = ensureFolder();
  closeInheritedDescriptors();
  // Loaded here because it costs a hook several milliseconds, and most hooks start nothing.
  const { spawn } = process.getBuiltinModule("node:child_process");
  const child = spawn(process.execPath, [...nodeFlags, entryScript(), ...args], {
    cwd: home,
    env: { ...env, LASTWORD_HOME: home },
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  });
  child.on("error", () => {});
  child.unref();
  return child.pid;
}

const FIRST_UNGUARDED_FD = 16;
const O_CLOEXEC = 0o2000000;

/** Node marks only low inherited descriptors close-on-exec. An agent that reads a higher one would wait for our child. */
function closeInheritedDescriptors(): void {
  // On macOS, Node has the system close them all.
  if (PLATFORM !== "linux") return;
  for (const fd of readdirSync(procPath("self/fd")).map(Number)) {
    if (fd < FIRST_UNGUARDED_FD) continue;
    try {
      const flags = /flags:\s*(\d+)/.exec(readFileSync(procPath(`self/fdinfo/${fd}`), "utf8"))?.[1];
      if (flags && !(Number.parseInt(flags, 8) & O_CLOEXEC)) closeSync(fd);
    } catch {
      // The listing's own descriptor is closed by now.
    }
  }
}
