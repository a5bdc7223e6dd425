export const EXIT = { failed: 1, usage: 2, tryLater: 75 } as const;

/** An error written for the user: its message names the cause and the next step. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.failed) {
    super(message);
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

/** For work whose failure means only that there is no answer, whatever the cause. */
export function attempt<Value>(work: () => Value, fallback: Value): Value {
  try {
    return work();
  } catch {
    return fallback;
  }
}
