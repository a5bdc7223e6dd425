// Builds dist/: a small entry, one CommonJS bundle per command, the dashboard, and the licences of what they hold.
// CommonJS starts faster than ES modules, and a bundle per command keeps a hook from loading what only `ls` needs.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { noticesFor } from "./build/notices.mjs";
import { signalrWithoutRequire } from "./build/signalr.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** V8 keeps the source, at two bytes a character if a single one needs it. esbuild escapes all but regular expressions. */
const asAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** jsonc-parser fills tables for its formatter as it loads. Nothing here formats, and every hook would pay for them. */
const withoutUnusedTables = {
  name: "without-unused-tables",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ resolveDir }) => ({
      path: join(resolveDir, "string-intern.js"),
      sideEffects: false,
    }));
  },
};

const commands = readdirSync(join(root, "src/cli/commands")).map((file) => ({
  in: `src/cli/commands/${file}`,
  out: `commands/${file.replace(/\.ts$/, "")}`,
}));

const shared = { absWorkingDir: root, bundle: true, write: false, metafile: true, logLevel: "warning" };

const builds = await Promise.all([
  build({
    ...shared,
    entryPoints: [{ in: "src/cli/main.ts", out: "lastword" }, ...commands],
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20",
    format: "cjs",
    mainFields: ["module", "main"],
    external: ["@photostructure/sqlite", "bufferutil", "utf-8-validate", "pg-native"],
    define: { LASTWORD_VERSION: JSON.stringify(version) },
    loader: { ".jsonl": "text" },
    // Every watcher keeps its bundle's source in memory.
    minify: true,
    lineLimit: 400,
    plugins: [signalrWithoutRequire, withoutUnusedTables],
  }),
  build({ ...shared, entryPoints: ["src/web/main.tsx"], outdir: "dist/web", minify: true }),
]);

const notices = {
  path: join(root, "dist", "THIRD-PARTY-NOTICES.txt"),
  text: noticesFor(
    root,
    builds.map(({ metafile }) => metafile),
  ),
};

// Hooks of running agents load these files at any moment, so each is replaced in one step, and only if it changed.
for (const { path, text } of [...builds.flatMap(({ outputFiles }) => outputFiles), notices]) {
  const contents = Buffer.from(path.endsWith(".cjs") ? asAscii(text) : text);
  if (existsSync(path) && readFileSync(path).equals(contents)) continue;
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents, { mode: path.endsWith("lastword.cjs") ? 0o755 : 0o644 });
  renameSync(draft, path);
}
