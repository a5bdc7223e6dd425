// `node scripts/run.mjs NAME [ARGS]` builds lastword, then runs the TypeScript program scripts/NAME/main.ts.
import { fileURLToPath } from "node:url";

await import("./prepare.mjs");
const { build } = await import("esbuild");

const [name] = process.argv.splice(2, 1);
// Two levels below the root, as test/support is: the sandbox finds the root from its own place.
const program = new URL(`../.cache/scripts/${name}.mjs`, import.meta.url);
await build({
  entryPoints: [fileURLToPath(new URL(`${name}/main.ts`, import.meta.url))],
  outfile: fileURLToPath(program),
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
});
process.argv[1] = fileURLToPath(program);
await import(program.href);
