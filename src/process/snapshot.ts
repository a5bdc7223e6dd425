import { attempt } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { ensureFolder, homePath } from "../base/home.ts";
import { fields } from "../base/loose.ts";
import { PLATFORM } from "../base/platform.ts";
import { readJsonIfAny } from "../base/text.ts";
import { bootSession } from "./mac.ts";
import { assumeRealm, remembered } from "./probe.ts";

/** For a hook. Where looking at a process takes a subprocess, it looks at all of them now and never again. */
export function takeSnapshot(): void {
  if (!remembered) return;
  remembered.hold();
  const first = remembered.lookup(1);
  if (PLATFORM === "darwin" && typeof first !== "string")
    assumeRealm({ host: "", boot: bootOf(first.start), namespace: "" });
}

/** The boot is the same for as long as the first process is, so only a boot's first hook has to ask for its name. */
function bootOf(firstStart: string): string {
  const path = homePath("cache", "boot.json");
  const saved = fields(attempt(() => readJsonIfAny(path), null));
  if (saved.firstStart === firstStart && typeof saved.boot === "string") return saved.boot;
  const boot = bootSession();
  if (boot === null) return "";
  attempt(() => {
    ensureFolder("cache");
    writeAtomically(path, JSON.stringify({ firstStart, boot }));
  }, undefined);
  return boot;
}
