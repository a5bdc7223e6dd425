// What `/api/search` and `/api/usage` take and answer.

import type { Digest, SearchMatch } from "./views.ts";

/** Narrows a search or a report. Times are ISO 8601; `until` is not included. */
export interface ScopeParameters {
  since?: string;
  until?: string;
  vendor?: string;
  /** A key, a name such as `acme/api`, or the last part of one. */
  repository?: string;
  /** Sessions in this folder or below it. */
  folder?: string;
  /** Part of a person's name. */
  user?: string;
  /** All of one, as a session's `user` has it. */
  person?: string;
  session?: string;
}

export interface SearchParameters extends ScopeParameters {
  q?: string;
  /** A path, or whole parts of one. */
  file?: string;
  limit?: number;
  offset?: number;
}

export interface SearchHit extends SearchMatch {
  session_id: string;
  title: string | null;
  vendor: string;
  repository: string | null;
  cwd: string | null;
  user: string | null;
  timestamp: string;
}

export interface SearchPage {
  hits: SearchHit[];
  /** Null on the last page. */
  next_offset: number | null;
  /** The server has lines that it has not read yet. */
  is_partial: boolean;
}

export const USAGE_GROUPINGS = ["day", "repo", "model", "agent", "user", "session"] as const;

export type UsageGrouping = (typeof USAGE_GROUPINGS)[number];

export interface UsageParameters extends ScopeParameters {
  by?: UsageGrouping;
  /** The IANA time zone in which days begin. */
  zone?: string;
}

export type UsageRow = Digest["usage"] & {
  key: string;
  /** A session's. */
  title?: string | null;
  /** Null if one of its models has no known price. */
  cost_usd: number | null;
  /** What those of its models that have a price come to. */
  priced_usd: number;
};

export interface UsageReport {
  /** Days in order, and anything else by its tokens, the most first. */
  rows: UsageRow[];
  unpriced_models: string[];
  is_partial: boolean;
}

/** Whether a server has a session, or has deleted it. */
export type Standing = "held" | "deleted" | "unknown";
