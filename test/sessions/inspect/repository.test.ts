import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { describeRepository, readRepository } from "../../../src/sessions/inspect/repository.ts";
import { test } from "../../support/test.ts";

test.for([
  ["git@example.com:acme/demo.git", "git@example.com:acme/demo.git", "example.com", "acme", "demo"],
  ["ssh://git@example.com:2222/acme/demo", "ssh://git@example.com:2222/acme/demo", "example.com", "acme", "demo"],
  [
    "https://token@example.com/group/sub/demo.git/",
    "https://example.com/group/sub/demo.git/",
    "example.com",
    "group/sub",
    "demo",
  ],
  ["https://me:p@ss/word@example.com/acme/demo?key=1", "https://example.com/acme/demo", "example.com", "acme", "demo"],
  ["/srv/git/demo.git", "/srv/git/demo.git", undefined, undefined, undefined],
])("reads the remote %s", ([remote, remote_url, host, owner, repo_name]) => {
  expect(describeRepository(`remote.fork.url x\nremote.origin.url ${remote}\n`, "")).toEqual({
    remote_url,
    host,
    owner,
    repo_name,
  });
});

/** Makes the project a repository, and keeps the machine's own git settings out of it. */
function gitIn(box) {
  vi.stubEnv("HOME", box.root);
  vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null");
  onTestFinished(() => vi.unstubAllEnvs());
  const env = { PATH: process.env.PATH, HOME: box.root };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: box.project, env, stdio: "pipe" });
  git("init");
  return git;
}

test("with no remote, the root is the same from a subfolder, a link and a detached worktree", async ({ box }) => {
  const git = gitIn(box);
  const [below, link, worktree] = [join(box.project, "a", "b"), join(box.root, "link"), join(box.root, "tree")];
  git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-m", "First");
  git("worktree", "add", "--detach", worktree);
  mkdirSync(below, { recursive: true });
  symlinkSync(below, link);
  for (const folder of [box.project, below, link, worktree])
    expect((await readRepository(folder))?.root, folder).toBe(realpathSync(box.project));
});

test("a host that is an alias is spelled out, without its credentials", async ({ box }) => {
  const git = gitIn(box);
  const ssh = box.write(join(box.root, "tools", "ssh"), "#!/bin/sh\necho user git; echo hostname example.org\n");
  chmodSync(ssh, 0o755);
  vi.stubEnv("PATH", `${dirname(ssh)}:${process.env.PATH}`);
  git("config", "url.https://me:token@example.com/.insteadOf", "ex:");
  for (const [remote_url, expanded_url] of [
    ["ex:acme/shop", "https://example.com/acme/shop"],
    ["git@work:acme/shop.git", "ssh://example.org/acme/shop"],
  ]) {
    git("config", "remote.origin.url", remote_url);
    expect(await readRepository(box.project)).toMatchObject({ remote_url, expanded_url });
  }
});
