// Registers `lastword mcp` in an agent's own list of MCP servers.

import { attempt } from "../../base/errors.ts";
import { homePath } from "../../base/home.ts";
import type { McpList } from "../../vendors/history.ts";
import { editing, missingFolders, readAgentFile, writeAgentFile, writeOrRemove } from "./agent-file.ts";
import { startScript, writeScript } from "./launcher.ts";
import { jsonServers, type ServerList, tomlServers } from "./mcp-edits.ts";
import { originOf, saveOrigin } from "./origins.ts";

/** Claude Code keeps its projects' state in the same file. */
const MAX_BYTES = 64 * 1024 * 1024;

export const mcpLauncherPath = (): string => homePath("bin", "lastword-mcp");

const listIn = (path: string, list: McpList): ServerList => (path.endsWith(".toml") ? tomlServers : jsonServers(list));
/** The file may hold our hooks too, which have an origin of their own. */
const originName = (path: string): string => `${path}#mcp`;

export function writeMcpLauncher(): void {
  const script = startScript({
    purpose: "Agents that look up earlier sessions start",
    args: "mcp",
    otherwise: "echo 'lastword or its Node has gone. Install it, and run: lastword install --mcp' >&2\nexit 1",
  });
  writeScript(mcpLauncherPath(), script);
}

/** False if it was there already. */
export function installMcp(list: McpList, isDryRun: boolean): boolean {
  const path = list.file(process.env);
  return editing(path, () => {
    const file = readAgentFile(path, MAX_BYTES);
    const { source, blanks } = listIn(path, list).with(file.source, mcpLauncherPath());
    if (isDryRun) return source !== file.source;
    writeMcpLauncher();
    if (source === file.source) return false;
    if (!file.source.includes("lastword-mcp"))
      saveOrigin(originName(path), {
        createdFile: !file.exists,
        createdFolders: missingFolders(file.target),
        addedRoot: "",
        blanks,
      });
    writeAgentFile(file, source);
    return true;
  });
}

/** False if it was not there. */
export function uninstallMcp(list: McpList, isDryRun: boolean): boolean {
  const path = list.file(process.env);
  // A file that cannot be read is no reason to fail for a user who never asked for this.
  if (!attempt(() => readAgentFile(path, MAX_BYTES).source.includes("lastword-mcp"), false)) return false;
  return editing(path, () => {
    const file = readAgentFile(path, MAX_BYTES);
    const origin = originOf(originName(path));
    const source = listIn(path, list).without(file.source, origin.blanks);
    if (isDryRun || source === file.source) return source !== file.source;
    writeOrRemove(file, source, origin);
    saveOrigin(originName(path), undefined);
    return true;
  });
}
