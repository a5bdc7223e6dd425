export const EXIT = { failed: 1, usage: 2, tryLater: 75 } as const;

/** An error written for the user: its message names the cause and the next step. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.failed, options?: ErrorOptions) {
    super(message, options);
    this.exitCode = exitCode;
  }
}

export function messageOf(error: unknown): string {
  // A connection that fails on several addresses has an empty message and only a code.
  return error instanceof Error ? error.message || (errorCode(error) ?? error.name) : String(error);
}

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

/** By shape, not by class: each command's bundle has its own copy of `Failure`. */
export function exitCodeOf(error: unknown): number {
  const exitCode = (error as { exitCode?: unknown } | null)?.exitCode;
  return typeof exitCode === "number" ? exitCode : EXIT.failed;
}

const hasCode = (error: unknown, codes: RegExp): boolean =>
  codes.test(errorCode(error) ?? errorCode((error as Error | null)?.cause) ?? "");

/** The process or the machine has run short of something. That says nothing of the file that was asked for. */
export function isShortage(error: unknown): boolean {
  return hasCode(error, /^E(MFILE|NFILE|NOMEM|NOBUFS|AGAIN|INTR)$/);
}

/** A shortage, or a failure of a disk or a mount, which may also be for good. */
export function mayPass(error: unknown): boolean {
  return isShortage(error) || hasCode(error, /^E(IO|STALE|BUSY|TIMEDOUT|NOTCONN)$/);
}

/** For a look whose failure is taken to mean that nothing is there. A shortage cannot mean that, and is thrown. */
export function lookFor<Value>(work: () => Value, nothing: Value): Value {
  try {
    return work();
  } catch (error) {
    if (isShortage(error)) throw error;
    return nothing;
  }
}

/** For work whose failure means only that there is no answer, whatever the cause. */
export function attempt<Value>(work: () => Value, fallback: Value): Value {
  try {
    return work();
  } catch {
    return fallback;
  }
}
