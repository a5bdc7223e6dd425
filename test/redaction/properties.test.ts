import fc from "fast-check";
import { expect, test } from "vitest";
import { mask, maskDeep } from "../../src/redaction/mask.ts";
import { HARMLESS, marker, PASSWORDS, PLACES, pem, TOKENS } from "./samples.ts";
import { STORED } from "./stored-samples.ts";

const RUNS = { seed: 4, numRuns: 1000 };

const filled = fc
  .tuple(fc.constantFrom(...PLACES, ...STORED), fc.constantFrom(...PASSWORDS))
  .map(([place, secret]) => place.split("§").join(secret));
const scrap = fc.constantFrom(
  ...`" ' \\ \\" \\n : = @ { } [ ] , password token :// Bearer \ud83d \u2028`.split(" "),
  " ",
  "\n",
);
const piece = fc.oneof(
  filled,
  scrap,
  scrap,
  fc.constantFrom(...TOKENS, ...HARMLESS, pem(), marker("BEGIN")),
  fc.string(),
);
const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(""));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, text, fc.integer(), fc.constantFrom(null, true)),
    fc.array(tie("json"), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom("a", "password", "token", "name", "value", "Cookie", "secrets"), tie("json"), {
      maxKeys: 3,
    }),
    tie("json").map((value) => JSON.stringify(value)),
  ),
}));

const shapeOf = (value) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).map(([key, item]) => [key, shapeOf(item)])
    : typeof value;

test("JSON stays JSON of the same structure", () => {
  const property = fc.property(json, fc.constantFrom(0, 2), (value, indent) => {
    expect(shapeOf(JSON.parse(mask(JSON.stringify(value, null, indent))))).toEqual(shapeOf(value));
  });
  fc.assert(property, RUNS);
});

test("masking twice is masking once, and the result is well formed", () => {
  const property = fc.property(json, (value) => {
    const masked = maskDeep(value);
    expect(maskDeep(masked)).toEqual(masked);
    JSON.stringify(masked, (_key, item) => {
      if (typeof item === "string") expect(item.isWellFormed()).toBe(true);
      return item;
    });
  });
  fc.assert(property, RUNS);
});

test("the prefilter hides nothing: a string is masked in a line as it is alone", () => {
  const property = fc.property(text, (content) => {
    expect(JSON.parse(mask(JSON.stringify({ content }))).content).toBe(mask(content));
  });
  fc.assert(property, { ...RUNS, numRuns: 5000 });
});

test("a line with no secret is returned byte for byte", () => {
  const clean = fc.oneof(
    fc.jsonValue(),
    fc.uuid(),
    fc.base64String({ size: "large" }),
    fc.lorem(),
    fc.constantFrom(...HARMLESS),
  );
  const property = fc.property(fc.array(clean), fc.constantFrom(0, "\t"), (values, indent) => {
    const line = JSON.stringify(values, null, indent);
    expect(mask(line)).toBe(line);
  });
  fc.assert(property, RUNS);
});

// Quadratic work on any of these would take hours, so the test's hang timeout is the check.
test.for([
  marker("BEGIN"),
  `${marker("BEGIN")}\n \n1\t+ `,
  `Comment: ${marker("BEGIN")}\n`,
  "eyJ-",
  "eyJa",
  "sk-",
  "key",
  "a://b:",
  "password=$a",
  'password="',
  "password=\\",
  "token: a.b(",
  "cookie: ",
  "password:\n- ",
  "<secret>",
  " -p -u a:",
  "\\",
  "[",
  " ",
])("a megabyte of %j takes linear time", (unit) => {
  const content = unit.repeat(2 ** 20 / unit.length);
  for (const lead of ["", "Cookie: a=b"]) {
    expect(JSON.parse(mask(JSON.stringify({ content: lead + content, password: "hunter2" }))).password).toBe(
      "[REDACTED]",
    );
  }
});

test.for(["| secret set ", '"secrets":{"a":"', "name: token\nvalue:\n", "key  value\n"])(
  "no store, map, record or table reads on through the next: %j",
  (unit) => {
    const masked = mask(JSON.stringify({ content: unit.repeat(2 ** 14), password: "hunter2" }));
    expect(JSON.parse(masked).password).toBe("[REDACTED]");
  },
);

test.for(['secrets = {a: "', "key  value\n", "secret set a '", "secrets:\n  a: ", "name: token\n"])(
  "a long run after %j is read once",
  (lead) => {
    for (const unit of ["\\", "a", " "]) {
      const masked = mask(JSON.stringify({ content: `${lead}${unit.repeat(2 ** 18)}  b`, password: "hunter2" }));
      expect(JSON.parse(masked).password).toBe("[REDACTED]");
    }
  },
);

test.for(["ghp_", "password=", 'password="', "Cookie: a=", "Bearer 1", `${TOKENS.at(-1)}`, `${marker("BEGIN")}\n`])(
  "a secret of 15 MiB overflows no stack (%#)",
  (lead) => {
    expect(mask(`${lead}${"a1".repeat(7.5 * 2 ** 20)}`).length).toBeLessThan(40);
  },
);
