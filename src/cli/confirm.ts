import { createInterface } from "node:readline";

/** Asks in the terminal. Anything but a yes is a no, and so is having no terminal. */
export function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return Promise.resolve(false);
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, terminal: false });
  return new Promise<boolean>((resolve) => {
    lines.once("line", (answer) => resolve(/^y(es)?$/i.test(answer.trim()))).once("close", () => resolve(false));
  }).finally(() => lines.close());
}
