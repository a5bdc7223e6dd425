import { delimiter, join } from "node:path";
import { isFile } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";

export function isOnPath(program: string, env: NodeJS.ProcessEnv): boolean {
  const names = PLATFORM === "win32" ? [`${program}.exe`, `${program}.cmd`] : [program];
  return (env.PATH ?? "").split(delimiter).some((folder) => folder && names.some((name) => isFile(join(folder, name))));
}
