import type { Log } from "../../base/log.ts";
import type { CueKind } from "../../conversation/activity.ts";
import type { SearchPage, UsageGrouping, UsageReport } from "../../protocol/history.ts";
import type { Overview, RecapItem, SessionDetail, SessionState, SessionView } from "../../protocol/views.ts";
import type { Entry } from "../../vendors/format.ts";
import type { ReceivedBatch, RunStatus, SessionEnd, SessionStart, SubagentEvent, WhatsDone } from "../requests.ts";
import type { Account, Accounts } from "./accounts.ts";
import type { Hearing } from "./lease-rules.ts";

/**
 * All that the server keeps. Routes and the hub know nothing else of storage; test/server/store/contract.ts says what
 * an implementation must do. A write resolves only once it is committed, and one that rejects has changed nothing.
 *
 * A sign of life renews a run's lease, and withdraws the end that `endLapsedRuns` gave it if it is still the latest run.
 * Lines, subagent events and statuses are such signs too.
 *
 * A store acts for one account, at first the shared one. To it, another's private session does not exist. A client's write
 * rejects with a `Refusal` if the session is another's, and with `SessionDeleted` if it was deleted for good.
 */
export interface Store {
  as(account: Account): Store;
  readonly accounts: Accounts;
  readonly peers: Peers;
  /** How many streams this process has yet to index. */
  readonly indexBacklog: number;

  // Whichever of these comes first creates the session, with an open run.
  recordStart(start: SessionStart, vendor: string): Promise<void>;
  /** Resolves to whether the run that the end names still lacks its summary. Flushed to the disk. */
  recordEnd(end: SessionEnd, vendor: string): Promise<boolean>;
  /** Keeps the lines above the stream's highest number so far, and resolves to how many those were. */
  appendLines(batch: NewLines): Promise<number>;
  recordSubagent(event: SubagentEvent, isStopped: boolean): Promise<void>;
  recordTitle(sessionId: string, title: string, rank: TitleRank): Promise<void>;
  /** Records those whose id nobody has or has deleted, and resolves to them. It is one write, flushed to the disk. */
  recordWhole<Session extends WholeSession>(sessions: Session[]): Promise<Session[]>;

  // These leave an unknown session unknown.
  /** False if there is no such session. Flushed to the disk. */
  recordSummary(summary: WhatsDone): Promise<boolean>;
  /** A sign of life from a session's machine, with what it says of the turn, if anything. */
  recordSignOfLife(sessionId: string, cue?: CueKind | null, waitingFor?: string | null): Promise<void>;
  /** From then on, hooks and lines no longer decide that run's activity. An end or a summary can carry one too. */
  recordStatus(sessionId: string, status: RunStatus): Promise<void>;
  /** A sign of life for the run with that start, or with none for the latest. False if there is no such run. */
  renewLease(sessionId: string, startedAt: number | null): Promise<boolean>;
  /** When each session's link last showed life. Like a renewal, it is announced only if a reader sees a difference. */
  recordHeard(times: ReadonlyMap<string, number>): Promise<void>;
  /** A link has gone, so a lease that it held runs from now. `wasSilent` if it timed out. */
  recordUnlinked(sessionId: string, wasSilent: boolean): Promise<void>;
  /** These have an open link, so they are not old. It renews no lease, and is not announced. */
  recordWatched(sessionIds: Iterable<string>): Promise<void>;
  /** False if there is no such session. It is hidden at once, then erased from the store's files, and never recorded again. */
  deleteSession(sessionId: string): Promise<boolean>;
  /** Resolves to how many there were. Such a session is recorded again if it is resumed. */
  deleteSeenBefore(time: number): Promise<number>;

  /** Gives some of the runs whose lease has run out a presumed end. Resolves to whether there may be more. */
  endLapsedRuns(hearing: Hearing): Promise<boolean>;
  /** When the next ended run is to get the server's own summary. Null if none is waiting for one. */
  nextSummaryDueAt(): Promise<number | null>;
  /** Writes the summary that is most overdue, if any. One whose lines are not indexed yet is put off. */
  writeDueSummary(signal: AbortSignal): Promise<void>;

  /** Rejects as a write to that session would. */
  checkWritable(sessionId: string): Promise<void>;
  /** Whether this end would close a run that is open now or may be again, or that it would create. */
  wouldClose(end: SessionEnd): Promise<boolean>;
  /** Whether a session of that id has ever been deleted, by a user or for its age. */
  wasDeleted(sessionId: string): Promise<boolean>;
  /** Those that the account may hear of, deleted ones included. */
  visibleAmong(sessionIds: string[]): Promise<string[]>;
  /** Null if there is no such session. */
  vendorOf(sessionId: string): Promise<string | null>;
  /** The session's own stream if `agentId` is null. Null if there is no such session or subagent. */
  findStream(sessionId: string, agentId: string | null): Promise<Stream | null>;
  /**
   * The lines next to `line`, nearest first: about `maxBytes` of them, but at least one if there is any.
   * One that is too long to read is cut, unless `isWhole`.
   */
  readLines(stream: Stream, way: Direction, line: number, maxBytes: number, isWhole?: boolean): Promise<StoredLine[]>;
  hasLines(stream: Stream, way: Direction, line: number): Promise<boolean>;
  /** Of the lines from `first` to `last`, as far as they are indexed. */
  readRevisions(stream: Stream, first: number, last: number): Promise<Revisions>;
  /** The reader goes through a batch after it is acknowledged, and through all lines when its version changes. */
  waitUntilIndexed(stream: Stream, waitMs: number): Promise<void>;
  /** Oldest first, a few at a time. */
  readRecap(stream: Stream): AsyncIterable<RecapItem[]>;
  /** Live sessions first, then the latest first. The order does not change while a session streams. */
  listSessions(filter: Filter, presence: Presence): Promise<SessionView[]>;
  overview(scope: Scope, presence: Presence): Promise<Overview>;
  describeSession(sessionId: string, presence: Presence): Promise<SessionDetail | null>;
  /** The best first. Like `reportUsage`, it waits up to `waitMs` for lines that are not indexed yet. */
  search(query: SearchQuery, waitMs: number): Promise<SearchPage>;
  /** A request that several transcripts tell of counts once. */
  reportUsage(query: UsageQuery, waitMs: number): Promise<UsageReport>;

  /** What is wrong and what to do, in words that anyone may read; null if nothing is. It is cheap at any size. */
  checkHealth(): Promise<string | null>;
  /** Unfinished indexing and erasing go on when the store is next opened. */
  close(): Promise<void>;
}

export type Recorder = Pick<
  Store,
  "recordStart" | "recordEnd" | "appendLines" | "recordSubagent" | "recordTitle" | "recordSummary"
>;

export interface WholeSession {
  id: string;
  /** It writes to that session only. */
  record(recorder: Recorder): Promise<void>;
}

export interface NewLines extends Omit<ReceivedBatch, "lines"> {
  /** Bytes are UTF-8. */
  lines: (string | Buffer)[];
  /** No more are expected, so there is no reason to wait before compressing them. */
  isLast?: boolean;
}

export interface StoreOptions {
  now(): number;
  log: Log;
  /** What a reader sees of this session may have changed, through any process. */
  onChange(sessionId: string): void;
  /** Another process wants this one's watchers of a session stopped. */
  onStop(sessionId: string, reason: string): void;
}

/** The other server processes that use the same database, if it can have any. */
export interface Peers {
  /** Whether this process has a watcher of that session. It never rejects: what cannot be told now is told later. */
  noteWatched(sessionId: string, isWatched: boolean): Promise<void>;
  /** Resolves once no other process has one, or when `waitMs` is up. */
  stopWatchers(sessionId: string, reason: string, waitMs: number): Promise<void>;
}

export type OpenStore = (options: StoreOptions) => Promise<Store>;

/** One transcript. Its `id` is never used again, so a reader of a deleted session cannot stray into another. */
export interface Stream {
  id: number;
  /** -1 before the first line. */
  lastLine: number;
  /** Raised when a line changes the reading of earlier ones. */
  revision: number;
}

export interface Revisions {
  /** The lines that read differently in their place than alone. */
  revised: Map<number, Entry[]>;
  /** The ranges of lines that were rewound. */
  undone: { first: number; last: number }[];
}

export interface StoredLine {
  number: number;
  body: Buffer;
}

export type Direction = "before" | "after";

/** A title never replaces one of a higher rank. */
export const TITLE_RANK = { guessed: 1, first: 2, better: 3 } as const;

export type TitleRank = (typeof TITLE_RANK)[keyof typeof TITLE_RANK];

/** `ScopeParameters`, checked. Times are in milliseconds. */
export interface Scope {
  since: number | null;
  until: number | null;
  vendor: string | null;
  repository: string | null;
  folder: string | null;
  user: string | null;
  person?: string | null;
  session: string | null;
}

export interface Filter extends Scope {
  query: string;
  idPrefix: string | null;
  state: SessionState | null;
  limit: number;
  offset: number;
}

export interface SearchQuery extends Scope {
  words: string;
  file: string | null;
  limit: number;
  offset: number;
}

export interface UsageQuery extends Scope {
  by: UsageGrouping;
  zone: string;
}

/** An open session is lost if it is not `watched`, and its last sign of life was at `silentSince` or earlier. */
export interface Presence {
  watched: { has(sessionId: string): boolean };
  silentSince: number;
}
