// A hook that can be neither committed nor spooled leaves a note that its session exists. The file's name says all that
// matters, because a full disk usually still takes an empty file. A read-only one does not, so the note is left twice.

import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crc32 } from "../../base/checksum.ts";
import { attempt } from "../../base/errors.ts";
import { namesIn } from "../../base/files.ts";
import { homeFolder } from "../../base/home.ts";
import { parseVendorName, type VendorName } from "../../vendors/names.ts";

export interface MissedNote {
  vendor: VendorName;
  id: string;
  /** It holds the session's folder as JSON, if there was room. */
  path: string;
}

const spareFolder = (): string => join(tmpdir(), `lastword-${process.getuid?.() ?? 0}-${crc32(homeFolder())}`);

/** Others can write to the temporary folder too, so ours counts only if it is ours. */
function folders(): string[] {
  const stats = attempt(() => lstatSync(spareFolder(), { throwIfNoEntry: false }), undefined);
  return stats?.isDirectory() && stats.uid === process.getuid?.() ? [homeFolder(), spareFolder()] : [homeFolder()];
}

export function noteMissed(vendor: VendorName, id: string, cwd: string): void {
  attempt(() => mkdirSync(spareFolder(), { mode: 0o700 }), undefined);
  for (const folder of folders())
    attempt(() => writeFileSync(join(folder, `missed.${vendor}.${id}`), JSON.stringify(cwd), { mode: 0o600 }), null);
}

export function missedNotes(): MissedNote[] {
  return folders().flatMap((folder) =>
    namesIn(folder).flatMap((name) => {
      const [, named = "", id = ""] = /^missed\.(\w+)\.(\w+)$/.exec(name) ?? [];
      const vendor = parseVendorName(named);
      return vendor ? { vendor, id, path: join(folder, name) } : [];
    }),
  );
}
