import { Refused, Unavailable } from "../client/errors.ts";
import type { Server } from "../client/server.ts";
import type { Batch } from "../protocol/wire.ts";
import type { Session } from "../sessions/model/record.ts";

// A refusal is the fault of one line or event only if the server takes something else of the session. One that does
// not, such as a server that is too old to know the vendor, would otherwise turn every line into a gap.

/** Everything is kept, and tried again slowly. */
export function sessionRefused(vendor: string, refusal: Refused): Unavailable {
  return new Unavailable(
    `The server refuses this ${vendor} session, whatever is in it. ${refusal.message} ` +
      "All of it is kept, and is sent once the server takes it: check that the server is not too old for this agent.",
    { kind: "broken", status: refusal.status },
  );
}

/** Offers the server a batch with no lines, and throws `Unavailable` if even that is refused. */
export async function checkSessionIsTaken(server: Server, { id, vendor }: Session, signal: AbortSignal): Promise<void> {
  const body: Batch = { session_id: id, agent_id: null, lines: [], line_numbers: [], repository: null, vendor };
  try {
    await server.call({ method: "POST", path: "/hooks/transcript", body }, signal, [404]);
  } catch (error) {
    throw error instanceof Refused ? sessionRefused(vendor, error) : error;
  }
}
