import { readingsSince } from "../sessions/inspect/conversation.ts";
import { transcriptSize } from "../sessions/inspect/evidence.ts";
import type { Format } from "../vendors/format.ts";
import type { Conversation, FoundConversation } from "../vendors/vendor.ts";

/**
 * Tells from one look after another which conversation an agent is in. Unless the agent says so itself, the file last
 * written to may be one that it has left, or another agent's. Such a one must take a new prompt before it counts.
 */
export class AgentTrail {
  current: Conversation;
  private readonly format: Format;
  /** How long each doubtful transcript was when it was last known to have no new prompt. */
  private readonly doubted = new Map<string, number>();
  private last: FoundConversation | null = null;
  private isFirstLook = true;

  constructor(format: Format, first: Conversation) {
    this.format = format;
    this.current = first;
  }

  take(found: FoundConversation | null): void {
    if (this.isFirstLook) for (const left of found?.left ?? []) this.doubt(left);
    if (found && found.id !== this.current.id && this.isBelievable(found)) {
      this.doubt(this.current);
      this.current = found;
    } else if (found?.id === this.current.id) this.current = found;
    this.last = found;
    this.isFirstLook = false;
  }

  private isBelievable(found: FoundConversation): boolean {
    const { id, basis, transcriptPath } = found;
    if (!basis) return true;
    // Nothing is guessed while another agent runs in the folder, so the first guess after that may be what it left.
    if (basis === "guessed" && this.last?.basis !== "guessed") this.doubt(found);
    const from = this.doubted.get(id);
    if (from === undefined) return true;
    for (const { entries } of readingsSince(this.format, transcriptPath ?? "", from)) {
      if (entries.some((entry) => entry.kind === "prompt")) return true;
    }
    return false;
  }

  private doubt({ id, transcriptPath }: Conversation): void {
    this.doubted.set(id, transcriptSize(transcriptPath));
  }
}
