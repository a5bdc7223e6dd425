import { InvalidArgumentError } from "commander";

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

/** Both programs find and measure processes through /proc. */
export function requireLinux(program: string): void {
  if (process.platform === "linux") return;
  console.error(`${program} runs on Linux only.`);
  process.exit(2);
}
