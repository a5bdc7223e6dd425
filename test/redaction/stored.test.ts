import { expect, test } from "vitest";
import { mask, maskDeep } from "../../src/redaction/mask.ts";
import { PASSWORDS } from "./samples.ts";
import { NOT_STORED, STORED, STORED_IF_ODD } from "./stored-samples.ts";

const inLine = (content) => JSON.stringify({ type: "user", message: { content } });
const afterHeading = (text) => `Exit code: 0\nOutput:\n${text}\n`;
const WRAPPINGS = [(text) => text, inLine, afterHeading, (text) => inLine(inLine(afterHeading(text)))];

function expectMasked(place: string, secrets: string[]) {
  for (const wrap of WRAPPINGS) {
    const masked = wrap(place.replaceAll("§", "[REDACTED]"));
    for (const secret of secrets) expect(mask(wrap(place.split("§").join(secret)))).toBe(masked);
    expect(mask(masked)).toBe(masked);
  }
}

test.for(STORED)("only the secret goes from %j", (place) => {
  expectMasked(place, [...PASSWORDS, "delta-echo-9-Violet"]);
});

test.for(STORED_IF_ODD)("a value that is no plain word goes from %j", (place) => {
  expectMasked(place, ["maple-Tractor-9-violet", PASSWORDS.at(-1)]);
});

test.for(NOT_STORED)("nothing goes from %j", (text) => {
  for (const wrap of WRAPPINGS) expect(mask(wrap(text))).toBe(wrap(text));
});

test.for(["echo '§' | gh secret set MAILER", "gh secret set MAILER --body '§' && ls"])(
  "a quoted secret may have spaces, shell syntax and a command's name in it: %j",
  (place) => {
    expectMasked(place, ["alpha echo bravo", "a|b;c&d(e)", "one\ntwo", "my login 9", "$ecret9"]);
  },
);

test("Vault's answer keeps all but the secret's contents", () => {
  const answer = (secret) =>
    JSON.stringify({ lease_id: "", data: { data: { mailer: secret }, metadata: { version: 2 } } });
  expect(mask(inLine(answer("swordfish")))).toBe(inLine(answer("[REDACTED]")));
});

test("a payload's maps and records are masked as a line's are", () => {
  const payload = (secret) => ({ secrets: { db: secret }, list: [{ Value: secret, Name: "DB_PASSWORD" }], db: "pg" });
  expect(maskDeep(payload("swordfish"))).toEqual(payload("[REDACTED]"));
});
