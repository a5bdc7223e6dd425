import { execFileSync } from "node:child_process";
import type { Sandbox } from "./sandbox.ts";

/** Makes the sandbox's project a repository with one commit, and returns a way to run git there. */
export function initRepository(box: Sandbox) {
  box.write(`${box.home}/.gitconfig`, "[user]\nname = Dev\nemail = dev@example.test\n");
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: box.project, env: box.env, encoding: "utf8", stdio: "pipe" }).trim();
  git("init", "-b", "feat/auth");
  git("commit", "--allow-empty", "-m", "Before");
  return git;
}
