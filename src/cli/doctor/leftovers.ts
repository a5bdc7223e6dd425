import type { Database } from "../../base/database.ts";
import { findLeftovers, measured } from "../../sessions/inspect/leftovers.ts";
import { leftoversInBrief, sessionsOf } from "../leftover-words.ts";
import { type Finding, finding } from "./finding.ts";

const MAX_NAMED = 3;

export async function checkLeftovers(db: Database | null): Promise<Finding> {
  const leftovers = db ? await measured(findLeftovers(db)) : [];
  if (leftovers.length === 0) return finding("leftovers", "ok", "no ended session has left a process running");
  const ids = sessionsOf(leftovers).map(({ id }) => id);
  const named = [...ids.slice(0, MAX_NAMED), ...(ids.length > MAX_NAMED ? ["…"] : [])].join(", ");
  const remedy = "`lastword reap` lists them, and asks before it ends them.";
  return finding("leftovers", "warning", `${leftoversInBrief(leftovers)}: ${named}`, remedy);
}
