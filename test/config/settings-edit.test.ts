import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { treeOf } from "../../src/base/json-edit.ts";
import { SYNTAX, withSetting } from "../../src/config/settings-edit.ts";

const NAMES = ["enabled", "summary.mode", "summary.dailyLimit", "sessions.max"];
const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", " /* a, note */ ", " // a, note\n");

const object = (keys: string[], value) =>
  fc
    .tuple(
      fc.array(
        fc
          .tuple(gap, fc.constantFrom(...keys), gap)
          .chain(([a, key, b]) => value(key).map((text) => `${a}"${key}":${text}${b}`)),
        { maxLength: 4 },
      ),
      fc.boolean(),
      gap,
    )
    .map(([members, hasComma, end]) => `{${members.join(",")}${hasComma && members.length > 0 ? "," : ""}${end}}`);
const number = () => fc.nat(9).map(String);
const GROUPS = { summary: ["mode", "Mode", "dailyLimit"], Summary: ["mode"], sessions: ["max"] };
const file = object([...NAMES, "ENABLED", ...Object.keys(GROUPS)], (key) =>
  GROUPS[key] ? object(GROUPS[key], number) : number(),
);

function settingsIn(source: string) {
  const entries = Object.entries(parse(source)).flatMap(([key, value]) =>
    typeof value === "object"
      ? Object.entries(value).map(([member, entry]) => [`${key}.${member}`, entry])
      : [[key, value]],
  );
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), value]));
}

test("an edit changes that one setting and no comment, however the file is laid out", () => {
  const property = fc.property(
    file,
    fc.constantFrom(...NAMES),
    fc.constantFrom(42, undefined),
    (source, name, value) => {
      const after = withSetting(source, name, value);
      expect(treeOf(after, SYNTAX).type).toBe("object");
      expect(settingsIn(after)).toEqual({ ...settingsIn(source), [name.toLowerCase()]: value });
      expect(after.split("a, note").length).toBe(source.split("a, note").length);
    },
  );
  fc.assert(property, { seed: 20261226, numRuns: 3000 });
});

test("a changed list holds the new items, in order, and every comment that was in it", () => {
  const item = fc.constantFrom("/a", "/b", "/c", "/d");
  const list = fc
    .tuple(fc.array(fc.tuple(gap, fc.oneof(item, fc.constant([1])), gap), { maxLength: 4 }), fc.boolean(), gap)
    .map(([items, hasComma, end]) => {
      const body = items.map(([a, value, b]) => a + JSON.stringify(value) + b).join(",");
      return `{"exclude":[${body}${hasComma && body ? "," : ""}${end}]}`;
    });
  const property = fc.property(list, fc.array(item, { maxLength: 4 }), (source, items) => {
    const after = withSetting(source, "exclude", items);
    expect(treeOf(after, SYNTAX).type).toBe("object");
    expect(parse(after)).toEqual({ exclude: items });
    expect(after.split("a, note").length).toBe(source.split("a, note").length);
  });
  fc.assert(property, { seed: 20261226, numRuns: 3000 });
});

test("an item that stays in a list keeps the comment beside it", () => {
  const source = `{
  "exclude": [
    "/old",
    "/acme" // under NDA
  ]
}`;
  expect(withSetting(source, "exclude", ["/acme", "/new"])).toBe(`{
  "exclude": [
    "/acme", // under NDA
    "/new"
  ]
}`);
});
