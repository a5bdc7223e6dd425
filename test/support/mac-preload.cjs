// Loaded into every Node process of a sandbox that takes the macOS path. In lastword's own, it hides /proc, and notes
// in the sandbox each try at it and each subprocess.

const childProcess = require("node:child_process");
const fs = require("node:fs");

const { appendFileSync } = fs;
const { spawnSync } = childProcess;

// Linux has the same fact under another name.
childProcess.spawnSync = (program, args, options) =>
  spawnSync(program, program === "/usr/sbin/sysctl" ? ["-n", "kernel.random.boot_id"] : args, options);

function note(file, what) {
  const entry = { pid: process.pid, command: process.argv[2], ...what };
  try {
    appendFileSync(`${process.env.LASTWORD_SANDBOX}/${file}`, `${JSON.stringify(entry)}\n`);
  } catch {
    // The sandbox is being deleted.
  }
}

function before(module, names, look) {
  for (const name of names) {
    const original = module[name];
    module[name] = Object.assign((...args) => original(...look(args)), original);
  }
}

if (process.argv[1]?.endsWith("lastword.cjs")) {
  const readers =
    /^(open|opendir|readFile|readdir|readlink|realpath|l?stat|access|exists|watch|createReadStream)(Sync)?$/;
  for (const module of [fs, fs.promises]) {
    const names = Object.keys(module).filter((name) => readers.test(name));
    before(module, names, ([path, ...rest]) => {
      if (!/^\/proc(\/|$)/.test(String(path))) return [path, ...rest];
      note("proc-reads", { path });
      return ["/no-proc", ...rest];
    });
  }
  before(childProcess, ["spawn", "spawnSync", "execFile", "execFileSync", "exec", "execSync"], (args) => {
    note("subprocesses", { program: args[0], args: args[1] });
    return args;
  });
}
