import { closeSync, type FSWatcher, fstatSync, type Stats, statSync, watch } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { attempt } from "../base/errors.ts";
import { openTranscript } from "./open.ts";

/** Says when a transcript may have changed. File events give the speed, and `check` the guarantee. */
export class ChangeWatch {
  private path: string;
  private readonly onChange: () => void;
  /** The file last seen at the path, held so that its growth is still noticed after a move or a deletion. */
  private held: { fd: number; identity: string } | null = null;
  /** By the identity of what each watches: the held file, and a folder while nothing is at the path. */
  private readonly watchers = new Map<string, FSWatcher>();
  private signature: string;
  private closed = false;

  constructor(path: string, onChange: () => void) {
    this.path = resolve(path);
    this.onChange = onChange;
    this.signature = this.look();
  }

  /** The slow poll: re-arms the watch, and reports a change of size, inode or ctime. */
  check(): void {
    if (this.closed) return;
    const previous = this.signature;
    this.signature = this.look();
    if (this.signature !== previous) this.onChange();
  }

  retarget(path: string): void {
    if (resolve(path) === this.path) return;
    this.path = resolve(path);
    for (const identity of this.watchers.keys()) if (identity !== this.held?.identity) this.unwatch(identity);
    this.check();
  }

  close(): void {
    this.closed = true;
    for (const identity of this.watchers.keys()) this.unwatch(identity);
    this.release();
  }

  /** Arms the watches that the path calls for now, and describes what is there. */
  private look(): string {
    const nearest = nearestExisting(this.path);
    if (!nearest) return "";
    const identity = identityOf(nearest.stats);
    const exists = nearest.path === this.path;
    if (exists && identity !== this.held?.identity) this.hold(identity);
    for (const other of this.watchers.keys())
      if (other !== identity && other !== this.held?.identity) this.unwatch(other);
    // Whatever happened before the watch began has raised no event, so look once more.
    if (!this.watchers.has(identity) && this.watch(nearest.path, identity)) return this.look();
    if (exists) return describe(nearest.stats);
    return this.held ? `away ${describe(statOf(this.held.fd))}` : "";
  }

  private watch(path: string, identity: string): boolean {
    const awaited = relative(path, this.path).split(sep)[0];
    try {
      const watcher = watch(path, { persistent: false }, (_event, name) => {
        if (!awaited) this.onFileEvent();
        else if (!name || name === awaited) this.check();
      });
      this.watchers.set(
        identity,
        watcher.on("error", () => this.unwatch(identity)),
      );
      return true;
    } catch {
      // File events are unavailable or exhausted. The poll still sees every change, and tries again.
      return false;
    }
  }

  /** Two writes within a tick of the file system's clock can look alike, so an event always counts. */
  private onFileEvent(): void {
    this.signature = "event";
    this.check();
  }

  private unwatch(identity: string): void {
    this.watchers.get(identity)?.close();
    this.watchers.delete(identity);
  }

  private hold(identity: string): void {
    const fd = attempt(() => openTranscript(this.path), null);
    if (fd === null) return;
    this.release();
    this.held = { fd, identity };
  }

  private release(): void {
    if (this.held) closeSync(this.held.fd);
    this.held = null;
  }
}

/** Changes whenever the file at `path` does. For following a file without holding a descriptor. */
export function versionOf(path: string): string {
  return describe(statOf(path));
}

function nearestExisting(path: string): { path: string; stats: Stats } | null {
  const stats = statOf(path);
  if (stats) return { path, stats };
  return dirname(path) === path ? null : nearestExisting(dirname(path));
}

function statOf(file: string | number): Stats | undefined {
  return attempt(
    () => (typeof file === "number" ? fstatSync(file) : statSync(file, { throwIfNoEntry: false })),
    undefined,
  );
}

function identityOf(stats: Stats): string {
  return `${stats.dev}:${stats.ino}`;
}

function describe(stats: Stats | undefined): string {
  return stats ? `${identityOf(stats)} ${stats.size} ${stats.ctimeMs}` : "";
}
