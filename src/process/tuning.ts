// Node refuses to start with a V8 flag that it no longer has, so undocumented ones go only to versions known to take them.
const TAKES_V8_FLAGS = Number.parseInt(process.versions.node, 10) <= 24;
const NO_WASM_OPTIMISER = "--liftoff-only";

/**
 * A watcher waits far more than it computes: a small young generation, one helper thread, fewer compilers,
 * no bytecode kept of what ran only at its start, and no half-empty pages left where that was.
 */
export const WATCHER_NODE_FLAGS = [
  "--max-semi-space-size=1",
  "--v8-pool-size=1",
  ...(TAKES_V8_FLAGS
    ? [NO_WASM_OPTIMISER, "--no-sparkplug", "--bytecode-old-age=1", "--compact-on-every-full-gc"]
    : []),
];

/** One arena, and large blocks handed straight back: glibc would otherwise keep 2 MB of what starting up has freed. */
export const WATCHER_MALLOC = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "32768" };

/** For a watcher to call as it starts, so that what it starts in turn is not tuned like it. */
export function forgetWatcherTuning(): void {
  for (const [name, value] of Object.entries(WATCHER_MALLOC)) if (process.env[name] === value) delete process.env[name];
}

let isWasmTuned = !TAKES_V8_FLAGS || process.execArgv.includes(NO_WASM_OPTIMISER);

/** Optimising undici's WebAssembly parser takes as much CPU as all the rest of a short command, which then waits for it. */
export function skipWasmOptimiser(): void {
  if (!isWasmTuned) process.getBuiltinModule("node:v8").setFlagsFromString(NO_WASM_OPTIMISER);
  isWasmTuned = true;
}

/** For long work with much garbage. V8 would let the heap grow to four times what is in use, given the time. */
export function limitHeapGrowth(): void {
  if (TAKES_V8_FLAGS) process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=60");
}
