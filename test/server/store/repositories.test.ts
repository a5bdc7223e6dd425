import { expect } from "vitest";
import { identifyRepository } from "../../../src/server/store/repositories.ts";
import { describeRepository } from "../../../src/sessions/inspect/repository.ts";
import { test } from "../support.ts";

test.for(
  Object.entries({
    "github.com/acme/shop": [
      "git@github.com:acme/shop.git",
      "https://www.GitHub.com:443/Acme/Shop/",
      "ssh://git@ssh.github.com:443/acme/shop.git",
      "git@github.com-work:acme/shop",
    ],
    "gitlab.com/acme/shop": ["https://gitlab.com/acme/shop.git", "ssh://git@altssh.gitlab.com:443/acme/shop.git"],
    "gitlab.com/scm/acme/shop": ["https://gitlab.com/scm/acme/shop.git"],
    "github.com/37/shop": ["git@github.com:37/shop.git", "https://github.com/37/shop"],
    "dev.azure.com/acme/web shop/api": [
      "https://acme@dev.azure.com/acme/Web%20Shop/_git/api",
      "git@ssh.dev.azure.com:v3/acme/Web%20Shop/api",
      "https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/_optimized/api",
      "acme@vs-ssh.visualstudio.com:v3/acme/Web Shop/api",
    ],
    "dev.azure.com/acme/shop/shop": [
      "https://dev.azure.com/acme/_git/shop",
      "https://acme.visualstudio.com/_git/shop",
      "git@ssh.dev.azure.com:v3/acme/shop/shop",
    ],
    "git.example.com/web/shop": [
      "https://git.example.com/scm/WEB/shop.git",
      "https://git.example.com:8443/bitbucket/scm/web/shop.git",
      "ssh://git@git.example.com:7999/web/shop.git",
    ],
    "local:/srv/shop": ["/srv/shop.git", "file:///srv/shop/.git/", "/srv/shop/"],
  }),
)("every spelling of %s has that key, with or without its parts", ([key, remotes]) => {
  for (const remote of remotes) {
    const facts = describeRepository(`remote.origin.url ${remote}\n`, "");
    expect([identifyRepository(facts).key, identifyRepository({ remote_url: remote }).key], remote).toEqual([key, key]);
  }
});

test.for([
  [{ host: "GitHub.com", owner: "Acme", repo_name: "Shop" }, "Acme/Shop", "github.com/acme/shop"],
  [{ remote_url: "work:a/b", expanded_url: "ssh://github.com/a/b" }, "a/b", "github.com/a/b"],
  [{ root: "/home/dev/Shop" }, "Shop", "local:/home/dev/Shop"],
  [{ root: "/home/dev/copy", remote_url: "../Shop" }, "Shop", "local:/home/dev/Shop"],
  [{ owner: "acme", repo_name: "shop" }, "acme/shop", null],
  [{ remote_url: "../shop", branch: "main" }, null, null],
])("%j is called %s", ([facts, name, key]) => {
  expect(identifyRepository(facts)).toEqual({ name, key });
});

test("a session keeps its key until a client names another repository", async ({ api }) => {
  const after = async (repository) => {
    await api.send([], 0, { repository });
    const session = await api.session();
    return [session.repository, session.repository_key];
  };
  await api.start(0, { repository: { branch: "main" }, workspace_root: "/home/dev/shop" });
  expect(await after({ branch: "fix" })).toEqual(["shop", "local:/home/dev/shop"]);
  expect(await after({ remote_url: "git@example.com:a/b.git" })).toEqual(["a/b", "example.com/a/b"]);
  expect(await after({ owner: "a", repo_name: "b" })).toEqual(["a/b", "example.com/a/b"]);
  expect(await after({ owner: "c", repo_name: "d" })).toEqual(["c/d", null]);
});
