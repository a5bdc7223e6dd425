import { readFileSync } from "node:fs";

const STATEMENT = /const requireFunc = .*;/g;

/**
 * The build's one edit of a dependency, which is why package.json pins that one. SignalR loads `ws` and `eventsource`
 * through a `require` that bundlers cannot follow, and so would look for them outside the bundle. We hand it a
 * WebSocket ourselves.
 */
export const signalrWithoutRequire = {
  name: "signalr-without-require",
  setup(bundler) {
    let edits = 0;
    bundler.onLoad({ filter: /signalr[\\/]dist[\\/]esm[\\/]HttpConnection\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      edits += source.match(STATEMENT)?.length ?? 0;
      return { contents: source.replace(STATEMENT, "const requireFunc = () => undefined;") };
    });
    bundler.onEnd(() => {
      if (edits === 1) return;
      throw new Error(
        `The edit of SignalR's HttpConnection.js matched ${edits} times, not once. Update scripts/build/signalr.mjs.`,
      );
    });
  },
};
