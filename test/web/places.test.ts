import { expect, test } from "vitest";
import { placesOf } from "../../src/web/places.ts";

const session = (repository, repository_key, cwd = null, branch = "main") => ({
  repository,
  repository_key,
  cwd,
  branch,
});
const headings = (...sessions) => placesOf(sessions).map(({ heading, members }) => `${heading}: ${members.length}`);

const onGitHub = session("Acme/Shop", "github.com/acme/shop", "/hub");
const onGitLab = session("acme/shop", "gitlab.com/acme/shop", "/lab");
const local = session("shop", "local:/work/shop", "/trees/fix");

test("one key is one group, under its plain name", () => {
  const azure = "dev.azure.com/acme/web/api";
  expect(
    headings(
      onGitHub,
      session("v3/acme/web/api", azure),
      session("acme/shop", "github.com/acme/shop"),
      session("acme/web/_git/api", azure),
      local,
    ),
  ).toEqual(["Acme/Shop: 2", "acme/web/api: 2", "shop: 1"]);
});

test("repositories of one name are told apart by host or folder", () => {
  expect(headings(onGitHub, onGitLab, local, session("shop", "local:/old/shop"))).toEqual([
    "github.com/Acme/Shop: 1",
    "gitlab.com/acme/shop: 1",
    "shop (/work/shop): 1",
    "shop (/old/shop): 1",
  ]);
});

test("a session with no key joins the only repository of its name, or the one in its folder", () => {
  expect(headings(session("ACME/shop", null), onGitHub)).toEqual(["Acme/Shop: 2"]);
  expect(headings(session("v3/a/b/c", null), session("a/b/_git/c", null))).toEqual(["a/b/c: 2"]);
  expect(headings(onGitHub, onGitLab, session("acme/shop", null, "/lab"), session("acme/shop", null, "/x"))).toEqual([
    "github.com/Acme/Shop: 1",
    "gitlab.com/acme/shop: 2",
    "acme/shop: 1",
  ]);
});

test("a session with only a folder joins the repository around it", () => {
  const inFolder = (cwd, branch = "main") => session(null, null, cwd, branch);
  expect(
    headings(
      inFolder("/work/shop/api"),
      local,
      inFolder("/work/shop2/api"),
      inFolder("/work/shop2"),
      inFolder("/work", null),
      inFolder(null, null),
    ),
  ).toEqual(["shop: 2", "/work/shop2: 2", "/work: 1", "No repository: 1"]);
});

test("a repository that is given a remote stays one group", () => {
  expect(headings(session("hub", "local:/hub", "/hub/api"), onGitHub)).toEqual(["Acme/Shop: 2"]);
});
