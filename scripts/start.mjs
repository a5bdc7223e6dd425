// `npm start` runs the demo, and `npm start -- ARGS` any other command, in this same process.
import { fileURLToPath } from "node:url";

await import("./prepare.mjs");

const entry = new URL("../dist/lastword.cjs", import.meta.url);
const args = process.argv.slice(2);
// npm runs scripts in the package's folder; the user's relative paths mean the folder they typed them in.
process.chdir(process.env.INIT_CWD ?? ".");
process.argv = [process.execPath, fileURLToPath(entry), ...(args.length > 0 ? args : ["demo"])];
await import(entry.href);
