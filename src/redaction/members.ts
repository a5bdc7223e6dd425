import { isSecretMember, SECRET_MAP } from "./maps.ts";
import type { Kind } from "./names.ts";
import { kindFromField, VALUE_FIELD } from "./records.ts";
import { secretStart } from "./values.ts";

export const memberId = (key: string, value: string): string => `${key}\0${value}`.toWellFormed();

/** The members of a JSON value that are secret because of the map that they are in, or of the fields beside them. */
export function secretMembers(root: unknown): Set<string> {
  const found = new Set<string>();
  // A list of what is left to visit, because JSON can nest deeper than the stack.
  const pending: [value: unknown, within: "map" | "list" | null][] = [[root, null]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [value, within] = next;
    if (typeof value !== "object" || value === null) continue;
    if (Array.isArray(value)) {
      for (const item of value) if (typeof item === "object") pending.push([item, within && "list"]);
      continue;
    }
    const entries = Object.entries(value);
    const kinds = entries.some(([key]) => VALUE_FIELD.test(key)) ? [...new Set(kindsIn(entries))] : [];
    for (const [key, member] of entries) {
      // Vault answers with a secret's contents in `data`, beside its lease.
      const isMap = SECRET_MAP.test(key) || (key === "data" && "lease_id" in value);
      if (typeof member !== "string") pending.push([member, isMap ? "map" : within]);
      else if (within && isSecretMember(key, member, within === "list")) found.add(memberId(key, member));
      else if (VALUE_FIELD.test(key) && kinds.some((kind) => secretStart(kind, member) === 0)) {
        found.add(memberId(key, member));
      }
    }
  }
  return found;
}

function kindsIn(entries: [string, unknown][]): Kind[] {
  return entries.flatMap(([key, field]) => (typeof field === "object" ? [] : (kindFromField(key, `${field}`) ?? [])));
}
