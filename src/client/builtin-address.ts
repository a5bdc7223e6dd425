import { writeAtomically } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import { readJsonIfAny } from "../base/text.ts";
import type { Identity } from "../process/identity.ts";
import { ownIdentity, probe } from "../process/probe.ts";

/** Where this home's built-in server listens. The port is trusted only while the process that wrote it lives. */
export interface BuiltinAddress {
  url: string;
  token: string | null;
}

interface AddressFile extends BuiltinAddress {
  version: 1;
  process: Identity;
}

const addressPath = (): string => homePath("server.json");

export function publishBuiltinAddress(address: BuiltinAddress): void {
  const file: AddressFile = { version: 1, ...address, process: ownIdentity() };
  writeAtomically(addressPath(), JSON.stringify(file));
}

export function runningBuiltin(): (BuiltinAddress & { process: Identity }) | null {
  const file = readJsonIfAny(addressPath()) as Partial<AddressFile> | null | undefined;
  if (file?.version !== 1 || typeof file.url !== "string" || !file.process) return null;
  return probe(file.process) === "alive" ? { url: file.url, token: file.token ?? null, process: file.process } : null;
}
