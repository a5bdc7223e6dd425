import { EXIT, errorCode, Failure, messageOf } from "./errors.ts";

/** `statement` is the fault of what was asked; the others are the file's, or the machine's. */
export type DatabaseFault = "busy" | "corrupt" | "full" | "inaccessible" | "statement";

/** By SQLite's primary result code. */
const SQLITE_FAULTS: Record<number, DatabaseFault> = {
  3: "inaccessible", // PERM
  5: "busy", // BUSY
  6: "busy", // LOCKED
  8: "inaccessible", // READONLY
  10: "full", // IOERR
  11: "corrupt", // CORRUPT
  13: "full", // FULL
  14: "inaccessible", // CANTOPEN
  26: "corrupt", // NOTADB
};

/** The binding's `all` drops the result code, and leaves only SQLite's fixed wording of it. */
const CODES_BY_WORDING = new Map([
  ["database is locked", 5],
  ["database table is locked", 6],
  ["attempt to write a readonly database", 8],
  ["disk I/O error", 10],
  ["database disk image is malformed", 11],
  ["database or disk is full", 13],
  ["unable to open database file", 14],
  ["file is not a database", 26],
]);

const NO_SPACE = ["ENOSPC", "EDQUOT", "EFBIG", "EIO"];

export class DatabaseFailure extends Failure {
  readonly fault: DatabaseFault;

  constructor(path: string, fault: DatabaseFault, cause: string) {
    super(describe(path, fault, cause), fault === "busy" ? EXIT.tryLater : EXIT.failed);
    this.fault = fault;
  }
}

/** Goes by codes, because a message can quote a path or a user's text. Null for an error that is not a database's. */
export function faultOf(error: unknown): DatabaseFault | null {
  if (error instanceof DatabaseFailure) return error.fault;
  if (errorCode(error) !== "ERR_SQLITE_ERROR") return null;
  const { errcode = CODES_BY_WORDING.get(messageOf(error)) ?? 0 } = error as { errcode?: number };
  return SQLITE_FAULTS[errcode & 0xff] ?? "statement";
}

export function isBusy(error: unknown): boolean {
  return faultOf(error) === "busy";
}

/** For any error from opening or using the database at `path`. */
export function explain(path: string, error: unknown): DatabaseFailure {
  const isOfSystem = (error as NodeJS.ErrnoException).syscall !== undefined;
  const otherwise = NO_SPACE.includes(errorCode(error) ?? "") ? "full" : isOfSystem ? "inaccessible" : "statement";
  return new DatabaseFailure(path, faultOf(error) ?? otherwise, messageOf(error));
}

function describe(path: string, fault: DatabaseFault, cause: string): string {
  switch (fault) {
    case "busy":
      return `${path} is locked by another process. Try again in a moment.`;
    case "corrupt":
      return `${path} is corrupt (${cause}). Move it aside, with its -wal and -shm files, to start afresh.`;
    case "full":
      return `Cannot write ${path}: the disk is full or failing (${cause}). Free some space and try again.`;
    default:
      return `Cannot use ${path}: ${cause}. Check the file and its folder's permissions, and that its disk is not mounted read-only.`;
  }
}
