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

/** ws loads TLS, and commander `child_process`, whether or not they will use it. Here that waits for the first use. */
const lazyBuiltins = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^(https|tls|node:child_process)$/ }, ({ path, importer, kind }) =>
      kind === "require-call" && /node_modules[\\/](ws|commander)[\\/]/.test(importer)
        ? { path, namespace: "lazy" }
        : null,
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, key) => process.getBuiltinModule("${path}")[key] });`,
    }));
  },
};

/** V8 keeps the source, at two bytes a character if a single one needs it. esbuild escapes all but regular expressions. */
const asAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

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
    plugins: [signalrWithoutRequire, undiciWithoutExtras, lazyBuiltins],
  }),
];

if (existsSync(join(root, "src/web/main.tsx"))) {
  builds.push(build({ ...shared, entryPoints: ["src/web/main.tsx"], outdir: "dist/web", minify: true }));
}

// Hooks of running agents load these files at any moment, so each is replaced in one step, and only if it changed.
for (const { outputFiles } of await Promise.all(builds)) {
  for (const { path, text } of outputFiles) {
    const contents = Buffer.from(path.endsWith(".cjs") ? asAscii(text) : text);
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, contents, { mode: path.endsWith("lastword.cjs") ? 0o755 : 0o644 });
    renameSync(draft, path);
  }
}
