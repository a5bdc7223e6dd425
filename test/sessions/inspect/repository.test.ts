import { expect, test } from "vitest";
import { describeRepository } from "../../../src/sessions/inspect/repository.ts";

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
