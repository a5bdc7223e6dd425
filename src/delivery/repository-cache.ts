import { attempt } from "../base/errors.ts";
import type { Repository } from "../protocol/wire.ts";
import type { Place } from "../sessions/model/record.ts";
import type { DeliveryServices } from "./services.ts";

export function placeOf({ owner, repo_name, branch }: Repository): Place {
  return { repository: repo_name ? [owner, repo_name].filter(Boolean).join("/") : null, branch: branch ?? null };
}

/** Asks git once per folder, and again when told that a turn may have changed the branch. */
export class RepositoryCache {
  private known: { cwd: string; repository: Promise<Repository | null> } | null = null;

  constructor(
    private readonly read: DeliveryServices["readRepository"],
    private readonly notePlace: (place: Place) => void,
  ) {}

  of(cwd: string): Promise<Repository | null> {
    if (this.known?.cwd !== cwd) this.known = { cwd, repository: this.ask(cwd) };
    return this.known.repository;
  }

  forget(): void {
    this.known = null;
  }

  private async ask(cwd: string): Promise<Repository | null> {
    const repository = await this.read(cwd).catch(() => null);
    // It is only shown, so a busy database is no reason to hold up the lines.
    if (repository) attempt(() => this.notePlace(placeOf(repository)), undefined);
    return repository;
  }
}
