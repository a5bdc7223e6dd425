const GATHER_MS = 50;

export type ChangeListener = (sessionIds: string[]) => void;

/** Tells open dashboards which sessions have changed. With none open it does nothing. */
export class Changes {
  private readonly listeners = new Map<ChangeListener, () => void>();
  private readonly changed = new Set<string>();

  /** Returns the function that unsubscribes. */
  subscribe(listener: ChangeListener, onClose: () => void): () => void {
    this.listeners.set(listener, onClose);
    return () => this.listeners.delete(listener);
  }

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  note(sessionId: string): void {
    if (!this.hasListeners) return;
    if (this.changed.size === 0) setTimeout(() => this.announce(), GATHER_MS).unref();
    this.changed.add(sessionId);
  }

  close(): void {
    for (const onClose of this.listeners.values()) onClose();
  }

  private announce(): void {
    const sessionIds = [...this.changed];
    this.changed.clear();
    for (const listener of this.listeners.keys()) listener(sessionIds);
  }
}
