import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { withHooks, withoutHooks } from "../../../src/hooks/install/hook-edits.ts";
import { hookCommand, hooksFor } from "../../../src/hooks/install/launcher.ts";
import { VENDORS } from "../../../src/vendors/index.ts";

const command = hookCommand(VENDORS.gemini, { LASTWORD_HOME: "/it's/$here" });
const hooks = hooksFor(VENDORS.gemini, command);
const theirs = { matcher: "*", hooks: [{ type: "command", command: "notify // not a comment" }] };

const groups = fc.array(fc.constantFrom(theirs, { hooks: [] }), { maxLength: 2 });
const table = fc.dictionary(fc.constantFrom("SessionStart", "SessionEnd", "BeforeTool"), groups);
const settings = fc.record({ a: fc.constant({}), hooks: table, z: fc.constant("http://x") }, { requiredKeys: [] });
const gap = fc.constantFrom("", "", " ", "\n", "\n  ", "\r\n\t", "\n\n", " // a, b }\n", "/* c, ] */");

/** Settings with any spacing or comment between any two tokens. */
const files = fc.tuple(settings, fc.infiniteStream(gap)).map(([value, gaps]) => {
  const tokens = JSON.stringify(value).match(/"[^"]*"|./g) ?? [];
  return [...tokens, ""].map((token) => gaps.next().value + token).join("");
});

function valueOfFile(source: string) {
  const errors = [];
  const value = parse(source, errors);
  expect(errors).toEqual([]);
  return value;
}

test("in any layout, hooks are appended once, and removing them gives back every byte", () => {
  const property = fc.property(files, (original) => {
    const { source, blanks } = withHooks(original, hooks);
    const before = valueOfFile(original);
    const merged = Object.entries(hooks).map(([event, ours]) => [event, [...(before.hooks?.[event] ?? []), ...ours]]);
    expect(valueOfFile(source)).toEqual({ ...before, hooks: { ...before.hooks, ...Object.fromEntries(merged) } });
    expect(withHooks(source, hooks).source).toBe(source);
    expect(withoutHooks(source, blanks)).toBe(original);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("after the user has laid the file out anew, removal leaves their settings", () => {
  const ours = hooks.SessionEnd[0];
  const edited = {
    hooks: { SessionStart: [ours], SessionEnd: [ours, theirs, { hooks: [...ours.hooks, ...theirs.hooks] }] },
  };
  const property = fc.property(fc.infiniteStream(gap), (gaps) => {
    const tokens = JSON.stringify(edited).match(/"(\\.|[^"\\])*"|\d+|./g) ?? [];
    const source = withoutHooks(tokens.map((token) => gaps.next().value + token).join(""), {});
    const { SessionStart = [], SessionEnd } = valueOfFile(source).hooks;
    expect([SessionStart, SessionEnd]).toEqual([[], [theirs, { hooks: theirs.hooks }]]);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("new lines follow the file's indentation and line endings, and a comment stays with its line", () => {
  const { source } = withHooks('{\r\n\t"a": 1 // why\r\n}\r\n', hooks);
  expect(source).toMatch(/^\{\r\n\t"a": 1, \/\/ why\r\n\t"hooks": \{\r\n\t\t"SessionStart": \[\r\n/);
  expect(source).not.toMatch(/[^\r]\n/);
});
