import type { Database } from "../../base/database.ts";
import { firstWithin } from "../../base/groups.ts";
import type { Server } from "../../client/server.ts";
import type { DeliveryServices } from "../../delivery/services.ts";
import { deliverWhole } from "../../delivery/whole.ts";
import { getFact } from "../../sessions/store/facts.ts";
import type { Candidate } from "./plan.ts";

const MAX_SESSIONS = 50;
const MAX_BYTES = 1024 * 1024;
const DEADLINE_MS = 90_000;

/** Sends sessions several to a request, once the server has said that it takes them so, and until that fails. */
export class Groups {
  private hasFailed = false;

  constructor(
    private readonly db: Database,
    private readonly services: DeliveryServices,
    private readonly server: string,
  ) {}

  *of(candidates: Candidate[]): Generator<Candidate[]> {
    for (let next = 0; next < candidates.length; ) {
      const some = candidates.slice(next, next + (this.isTaken ? MAX_SESSIONS : 1));
      const group = firstWithin(some, MAX_BYTES, ({ bytes }) => bytes);
      next += group.length;
      yield group;
    }
  }

  /** Resolves to the ids of those that need nothing more. */
  async tryWhole(link: Server, group: Candidate[]): Promise<string[]> {
    if (!this.isTaken || group.length === 0) return [];
    const ids = group.map(({ stored }) => stored.id);
    try {
      return await deliverWhole(this.db, this.services, link, ids, AbortSignal.timeout(DEADLINE_MS));
    } catch {
      // A proxy may not let it through. If the fault is not that, the ordinary way meets it too, and reports it.
      this.hasFailed = true;
      return [];
    }
  }

  private get isTaken(): boolean {
    return !this.hasFailed && getFact(this.db, `takes import:${this.server}`) === true;
  }
}
