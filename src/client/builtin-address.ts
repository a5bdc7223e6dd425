import { readlinkSync } from "node:fs";
import { attempt } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import { isLocked } from "../base/lock.ts";
import { procPath } from "../base/platform.ts";
import { readJsonIfAny } from "../base/text.ts";
import { type Identity, isElsewhere } from "../process/identity.ts";
import { currentRealm, ownIdentity, probe } from "../process/probe.ts";

/** Where this home's built-in server listens. The port is trusted only while the process that wrote it lives. */
export interface BuiltinAddress {
  url: string;
  token: string | null;
}

interface AddressFile extends BuiltinAddress {
  version: 1;
  process: Identity;
  /** Its network namespace. In another, the same loopback port is a stranger's. */
  network?: string;
}

const addressPath = (): string => homePath("server.json");
const ownNetwork = (): string => attempt(() => readlinkSync(procPath("self/ns/net")), "");

export function publishBuiltinAddress(address: BuiltinAddress): void {
  const file: AddressFile = { version: 1, ...address, process: ownIdentity(), network: ownNetwork() };
  writeAtomically(addressPath(), JSON.stringify(file));
}

export function runningBuiltin(): (BuiltinAddress & { process: Identity }) | null {
  const file = readJsonIfAny(addressPath()) as Partial<AddressFile> | null | undefined;
  if (file?.version !== 1 || typeof file.url !== "string" || !file.process) return null;
  const isRunning = isElsewhere(file.process, currentRealm())
    ? file.process.boot === currentRealm().boot && (file.network ?? ownNetwork()) === ownNetwork() && isLocked("server")
    : probe(file.process) === "alive";
  return isRunning ? { url: file.url, token: file.token ?? null, process: file.process } : null;
}
