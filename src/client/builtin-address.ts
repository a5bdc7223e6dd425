import { writeAtomically } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import { readJsonIfAny } from "../base/text.ts";
import { type Identity, isElsewhere } from "../process/identity.ts";
import { currentRealm, ownIdentity, probe } from "../process/probe.ts";
import { listenersOn } from "../process/sockets.ts";

/** Where this home's built-in server listens. The port is trusted only while the process that wrote it lives. */
export interface BuiltinAddress {
  url: string;
  token: string | null;
}

interface AddressFile extends BuiltinAddress {
  version: 1;
  process: Identity;
  /** The inodes of its listening socket, by which another PID namespace knows that the port is still its. */
  sockets?: string[];
}

const addressPath = (): string => homePath("server.json");
const socketsAt = (url: string): string[] => (URL.canParse(url) ? listenersOn(Number(new URL(url).port || 80)) : []);

export function publishBuiltinAddress(address: BuiltinAddress): void {
  const file: AddressFile = { version: 1, ...address, process: ownIdentity(), sockets: socketsAt(address.url) };
  writeAtomically(addressPath(), JSON.stringify(file));
}

export function runningBuiltin(): (BuiltinAddress & { process: Identity }) | null {
  const file = readJsonIfAny(addressPath()) as Partial<AddressFile> | null | undefined;
  if (file?.version !== 1 || typeof file.url !== "string" || !file.process) return null;
  const isRunning = isElsewhere(file.process, currentRealm())
    ? file.process.boot === currentRealm().boot && socketsAt(file.url).some((inode) => file.sockets?.includes(inode))
    : probe(file.process) === "alive";
  return isRunning ? { url: file.url, token: file.token ?? null, process: file.process } : null;
}

/** Whether the last server to start did so in another container, or outside this one. */
export function wasBuiltinElsewhere(): boolean {
  const server = (readJsonIfAny(addressPath()) as Partial<AddressFile> | null | undefined)?.process;
  return server !== undefined && isElsewhere(server, currentRealm());
}
