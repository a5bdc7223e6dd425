/** `problem` means that sessions are being lost or held up. `warning` is worth a look, and `skipped` does not apply. */
export type Level = "ok" | "skipped" | "warning" | "problem";

export interface Finding {
  check: string;
  level: Level;
  detail: string;
  /** Null if nothing needs doing, or if `detail` says what does. */
  remedy: string | null;
}

export function finding(check: string, level: Level, detail: string, remedy: string | null = null): Finding {
  return { check, level, detail, remedy };
}
