const KIB = 1024;
const MIB = 1024 * KIB;
const MINUTE = 60_000;

/** Every bound that a client can run into. docs/server.md states them. */
export const LIMITS = {
  hubMessageBytes: 32 * MIB,
  transcriptBodyBytes: 48 * MIB,
  hookBodyBytes: 4 * MIB,
  /** It is stored in one transaction, which holds up the others. */
  importBodyBytes: 4 * MIB,
  callsPerImport: 2000,
  sessionsPerRequest: 200,
  /** See `Intake`. */
  smallBytes: 128 * KIB,
  middlingBytes: 2 * MIB,
  intakeBytes: 64 * MIB,
  /** A longer line is stored unread. lastword sends none. */
  readLineBytes: 16 * MIB,
  linesPerBatch: 100_000,
  hitsPerPage: 1000,
  hitsPassedOver: 10_000,
  /** Answers that a client has not read. */
  unreadBytes: MIB,
  connections: 5000,
  hubLinks: 2000,
  streamsPerLink: 100,
  pingMs: 5000,
  /** How soon an idle link or event stream is closed once its token is revoked. One that is used is closed at once. */
  recheckMs: 1000,
  handshakeMs: 15_000,
  hubSilenceMs: 30_000,
  headersMs: 15_000,
  requestMs: 2 * MINUTE,
  httpSilenceMs: MINUTE,
  /** Less than a watcher's budget, so one whose old link is stuck half open still gets its answer. */
  drainMs: 8000,
  shutdownMs: 2000,
  /** A lease that has run out is noticed within two of these. */
  sweepMs: 400,
  lostAfterMs: 30 * MINUTE,
  idleExitMs: 10 * MINUTE,
  ticketMs: 10 * MINUTE,
};

export type Limits = typeof LIMITS;

export function inMebibytes(bytes: number): string {
  return `${Number((bytes / MIB).toPrecision(3))} MiB`;
}
