import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { errorCode, Failure, messageOf } from "../base/errors.ts";

const PASSED_ON = ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
const FROM_KEYS: string[] = ["SIGINT", "SIGQUIT"];

/**
 * Runs a command on our own descriptors, and resolves to its exit status as a shell would give it.
 * From then on too, signals go to `onSignal` and do not end this process.
 */
export async function runInForeground(
  [program = "", ...args]: string[],
  env: NodeJS.ProcessEnv,
  onSignal: (signal: NodeJS.Signals) => void,
): Promise<number> {
  let child: ReturnType<typeof spawn> | undefined;
  for (const signal of PASSED_ON) {
    process.on(signal, () => {
      onSignal(signal);
      // A terminal sends these to the command as well, and agents take a second Ctrl-C for an order to quit at once.
      if (!(FROM_KEYS.includes(signal) && hasTerminal())) child?.kill(signal);
    });
  }
  try {
    child = spawn(program, args, { env, stdio: "inherit" });
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    if (errorCode(error) === "ENOENT")
      throw new Failure(`There is no program "${program}". Check its name and PATH.`, 127);
    throw new Failure(`Cannot run "${program}": ${messageOf(error)}. Check that it is an executable file.`, 126);
  }
}

function hasTerminal(): boolean {
  const { isatty } = process.getBuiltinModule("node:tty");
  return [0, 1, 2].some(isatty);
}
