import { TimedOut } from "./errors.ts";

/**
 * Waits for `work`, but no longer than `ms` and no longer than `signal` allows. Neither SignalR nor a connecting
 * socket can be relied on to give up, so the caller must tear down whatever `work` was using.
 */
export function within<Result>(ms: number, signal: AbortSignal | null, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      finish();
      reject(error);
    };
    const abort = (): void => fail(signal?.reason);
    // After a suspension the timer is overdue while the answer waits unread, so input gets one more turn.
    const timer = setTimeout(
      () => setImmediate(() => fail(new TimedOut(`no answer in ${Math.round(ms / 1000)} s`))),
      ms,
    );
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    work.then((result) => {
      finish();
      resolve(result);
    }, fail);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}
