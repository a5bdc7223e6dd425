import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/test.ts";

const fileOf = (box) => join(box.state, "config.json");
const get = async (box, name) => (await box.run(["config", "get", name])).stdout;

test("a setting is set, read and put back to its default", async ({ box }) => {
  expect(await get(box, "summary.mode")).toBe("extract\n");
  expect(existsSync(box.state)).toBe(false);
  for (const words of ["Summary.Mode AGENT", "enabled false", "sessions.max 3", "sessions.quietSeconds 0.5"]) {
    expect((await box.run(["config", "set", ...words.split(" ")])).code).toBe(0);
  }
  await box.run(["config", "unset", "sessions.max"]);
  expect(await box.json(["config", "list"])).toMatchObject({
    "summary.mode": "agent",
    enabled: false,
    "sessions.max": null,
    "sessions.quietSeconds": 0.5,
  });
  expect(statSync(fileOf(box)).mode & 0o777).toBe(0o600);
});

test("exclude takes folders or a JSON list, and says what it drops", async ({ box }) => {
  await box.run(["config", "set", "exclude", "my work", "~/private"]);
  expect(JSON.parse(await get(box, "exclude"))).toEqual([join(box.project, "my work"), "~/private"]);
  const { stderr } = await box.run(["config", "set", "exclude", '["/a,b", "~/private"]']);
  expect(stderr).toContain(`No longer excluded: ${join(box.project, "my work")}.`);
  expect(await get(box, "exclude")).toBe('["/a,b","~/private"]\n');
});

test("only `get` prints the token", async ({ box }) => {
  const commands = [
    ["set", "server.token", "-12345"],
    ["list"],
    ["list", "--json"],
    ["set", "server.token", "12345 6"],
  ];
  for (const args of commands) expect(JSON.stringify(await box.run(["config", ...args]))).not.toContain("12345");
  expect(await get(box, "server.token")).toBe("-12345\n");
});

test.for([
  [["summary.mdoe", "agent"], '"summary.mdoe" is not a setting'],
  [["summary.mode", "model"], 'summary.mode must be extract, agent or off, not "model"'],
  [["sessions.max", "0"], "sessions.max must be a whole number, 1 or more, not 0"],
  [["summary.dailyLimit", "1,000"], 'not "1,000"'],
  [["enabled", "true", "false"], "enabled takes one value"],
  [["server.url", "ftp://example.test"], "server.url must be an http or https URL"],
  [["exclude", "[/a]"], "exclude must be folders, or a JSON list"],
])("set %j is a usage error that changes nothing", async ([args, message], { box }) => {
  const result = await box.run(["config", "set", ...args]);
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(existsSync(fileOf(box))).toBe(false);
});

test.for([
  ['{"sumary": {"mode": "off"}}', '"sumary.mode" is not a setting'],
  ['{\n"enabled": true\n"exclude": []}', "line 3"],
  ['{"version": 2}', "Upgrade lastword"],
  ['{"version": "1"}', "version must be a number"],
])("the file %j is refused untouched", async ([content, message], { box }) => {
  box.write(fileOf(box), content);
  const result = await box.run(["config", "set", "enabled", "false"]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(readFileSync(fileOf(box), "utf8")).toBe(content);
});

test("`set` repairs a bad value, through a link, in a file saved on Windows", async ({ box }) => {
  const target = box.write(join(box.home, "dotfile"), '\ufeff{\r\n"enabled": "no", "summary.mode": "off"}\r\n');
  mkdirSync(box.state);
  symlinkSync(target, fileOf(box));
  expect((await box.run(["config", "list"])).stderr).toContain('enabled must be true or false, not "no"');
  await box.run(["config", "set", "enabled", "false"]);
  expect(await box.json(["config", "list"])).toMatchObject({ enabled: false, "summary.mode": "off" });
  expect(lstatSync(fileOf(box)).isSymbolicLink()).toBe(true);
});

const SAVED = '{"exclude": ["/café/日本語"], "summary": {"mode": "off"}}';
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test.for([
  ["with comments", `// mine\n${SAVED.replace(",", ", /* why */")} // end`],
  ["with trailing commas", SAVED.replace("]", ",]").replace("}}", ",},}")],
  ["with a byte order mark and CRLF", `\ufeff${SAVED.replace(",", ",\r\n")}\r\n`],
  ["as UTF-16LE", utf16(SAVED)],
  ["as UTF-16BE", utf16(SAVED).swap16()],
])("a file saved %s gives the same settings, before and after a change", async ([, content], { box }) => {
  box.write(fileOf(box), content);
  const settings = { exclude: ["/café/日本語"], "summary.mode": "off" };
  expect(await box.json(["config", "list"])).toMatchObject(settings);
  await box.run(["config", "set", "summary.dailyLimit", "3"]);
  expect(await box.json(["config", "list"])).toMatchObject({ ...settings, "summary.dailyLimit": 3 });
});

test("a file in a legacy encoding is refused, and no error quotes the token", async ({ box }) => {
  box.write(fileOf(box), Buffer.from('{"exclude": ["/café"]}', "latin1"));
  expect(await box.run(["config", "list"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Save it as UTF-8"),
  });
  box.write(fileOf(box), '{"server": {"token": s3cret}}');
  const { stderr } = await box.run(["config", "list"]);
  expect([stderr.includes("line 1"), stderr.includes("s3cret")]).toEqual([true, false]);
});

test("`set` and `unset` keep the user's comments, order and spelling", async ({ box }) => {
  box.write(
    fileOf(box),
    `{
  "version": 1,
  // Cheap, for now.
  "Summary.Mode": "off", // ask first
  "sessions": {
    "max": 2, // a small laptop
  },
  "enabled": true,
}
`,
  );
  for (const words of ["set summary.mode agent", "set sessions.idleMinutes 5", "unset enabled"])
    await box.run(["config", ...words.split(" ")]);
  expect(readFileSync(fileOf(box), "utf8")).toBe(`{
  "version": 1,
  // Cheap, for now.
  "Summary.Mode": "agent", // ask first
  "sessions": {
    "max": 2, // a small laptop
    "idleMinutes": 5
  },
}
`);
});
