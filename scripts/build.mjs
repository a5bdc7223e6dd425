// Builds dist/: a small entry, one CommonJS bundle per command, and the dashboard.
// CommonJS starts faster than ES modules, and a bundle per command keeps a hook from loading what only `ls` needs.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** SignalR loads its transports through a `require` that bundlers cannot follow. We hand it a WebSocket ourselves. */
const signalrWithoutRequire = {
  name: "signalr-without-require",
  setup(bundler) {
    bundler.onLoad({ filter: /signalr[\\/]dist[\\/]esm[\\/](HttpConnection|FetchHttpClient)\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/const requireFunc = .*;/g, "const requireFunc = () => undefined;"),
    }));
  },
};

/** We speak HTTP/1.1 and send only buffers. undici loads `node:http2` regardless, which costs each watcher 1 MB. */
const undiciWithoutExtras = {
  name: "undici-without-extras",
  setup(bundler) {
    bundler.onLoad({ filter: /undici[\\/]lib[\\/](dispatcher[\\/]client-h2|web[\\/]fetch[\\/]body)\.js$/ }, () => ({
      contents: "",
    }));
  },
};

const commands = readdirSync(join(root, "src/cli/commands")).map((file) => ({
  in: `src/cli/commands/${file}`,
  out: `commands/${file.replace(/\.ts$/, "")}`,
}));

const shared = { absWorkingDir: root, bundle: true, write: false, logLevel: "warning" };

const builds = [
  build({
    ...shared,
    entryPoints: [{ in: "src/cli/main.ts", out: "lastword" }, ...commands],
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20",
    format: "cjs",
    mainFields: ["module", "main"],
    external: ["@photostructure/sqlite", "bufferutil", "utf-8-validate"],
    define: { LASTWORD_VERSION: JSON.stringify(version) },
    loader: { ".jsonl": "text" },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 400,
    plugins: [signalrWithoutRequire, undiciWithoutExtras],
  }),
];

if (existsSync(join(root, "src/web/main.tsx"))) {
  builds.push(build({ ...shared, entryPoints: ["src/web/main.tsx"], outdir: "dist/web", minify: true }));
}

// Hooks of running agents load these files at any moment, so each is replaced in one step, and only if it changed.
for (const { outputFiles } of await Promise.all(builds)) {
  for (const { path, contents } of outputFiles) {
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, contents, { mode: path.endsWith("lastword.cjs") ? 0o755 : 0o644 });
    renameSync(draft, path);
  }
}
