import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { ApiError } from "./api.ts";
import { ago, type Tone, when } from "./words.ts";

export function Badge({ of: [label, tone] }: { of: [string, Tone] }): JSX.Element {
  return <span class={`badge ${tone}`}>{label}</span>;
}

export function Ago({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={when(time)}>
      {ago(time)}
    </time>
  );
}

/** What stands in the place of content that is not there. */
export function Placeholder({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="placeholder">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Pending({ what, error }: { what: string; error?: ApiError }): JSX.Element {
  return (
    <p class={error ? "pending" : "pending patient"} role="status">
      {error ? `Could not load ${what}. ${error.message}` : `Loading ${what}…`}
    </p>
  );
}

export function usePageTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · lastword`;
  }, [title]);
}
