import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { attempt } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { homePath } from "../base/home.ts";
import type { Main } from "./catalog.ts";

/** Commands that somebody waits for all day. Compiling them is a fifth of their time, so their compiled code is kept. */
const CACHED = ["hook", "ls", "show", "search", "usage"];

export function loadCommand(name: string): Main {
  const filename = join(__dirname, "commands", `${name}.cjs`);
  return (CACHED.includes(name) ? loadCached(name, filename) : require(filename)).main;
}

/**
 * What `module.enableCompileCache` does from Node 22 on. V8 rejects the code of another Node, but checks only the length
 * of the source, so the file starts with the source that it was compiled from.
 */
function loadCached(name: string, filename: string): { main: Main } {
  const source = readFileSync(filename);
  const cachePath = homePath("cache", `${name}-${process.version}-${process.arch}`);
  const cache = attempt(() => readFileSync(cachePath), undefined);
  const cachedData = cache?.subarray(0, source.length).equals(source) ? cache.subarray(source.length) : undefined;
  // The build leaves only ASCII in a bundle.
  const script = new Script(`(function (module, require, __dirname) {${source.toString("latin1")}\n})`, {
    filename,
    cachedData,
  });
  if (!cachedData || script.cachedDataRejected) {
    // At exit, so that it includes the functions that ran. Only into a home that exists by then.
    process.once("exit", () => {
      attempt(() => mkdirSync(dirname(cachePath), { mode: 0o700 }), undefined);
      attempt(() => writeAtomically(cachePath, Buffer.concat([source, script.createCachedData()])), undefined);
    });
  }
  const bundle = { exports: {} as { main: Main } };
  script.runInThisContext()(bundle, require, dirname(filename));
  return bundle.exports;
}
