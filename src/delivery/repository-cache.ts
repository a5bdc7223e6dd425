import type { Repository } from "../protocol/wire.ts";
import type { DeliveryServices } from "./services.ts";

/** Asks git once per folder, and again when told that a turn may have changed the branch. */
export class RepositoryCache {
  private known: { cwd: string; repository: Promise<Repository | null> } | null = null;

  constructor(private readonly read: DeliveryServices["readRepository"]) {}

  of(cwd: string): Promise<Repository | null> {
    if (this.known?.cwd !== cwd) this.known = { cwd, repository: this.read(cwd).catch(() => null) };
    return this.known.repository;
  }

  forget(): void {
    this.known = null;
  }
}
