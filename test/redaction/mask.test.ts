import { createCipheriv, generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mask, maskDeep } from "../../src/redaction/mask.ts";
import { fixture } from "../support/sandbox.ts";
import { HARMLESS, KEY_LINES, marker, noise, PASSWORDS, PLACES, pem, TOKENS, WEAK_PLACES } from "./samples.ts";

const inLine = (content) => JSON.stringify({ type: "user", message: { content } });

/** Text as it stands, among other lines, in a transcript line, and in JSON in a string in a transcript line. */
const WRAPPINGS = [
  (text) => text,
  (text) => `first line\n${text}\nlast line`,
  (text) => inLine(text),
  (text) => inLine(`first line\n${text}\nlast line`),
  (text) => inLine(inLine(inLine(text))),
];

const leaks = (text, secret) =>
  WRAPPINGS.map((wrap) => mask(wrap(text))).filter((out) =>
    [secret.slice(0, 6), secret.slice(-5)].some((part) => out.includes(part)),
  );

describe("secrets", () => {
  test.for(TOKENS.map((token) => [token.slice(0, 7), token]))("a token that starts with %s", ([, token]) => {
    for (const text of ["§", "use §.", "(§)", "\u001b[32m§\u001b[0m", "a%3D§&b", "Output: \\n§\\n"]) {
      for (const wrap of WRAPPINGS)
        expect(mask(wrap(text.replace("§", token)))).toBe(wrap(text.replace("§", "[REDACTED]")));
    }
  });

  test.for(PLACES)("%j", (place) => {
    expect(PASSWORDS.flatMap((secret) => leaks(place.split("§").join(secret), secret))).toEqual([]);
  });

  test.for(WEAK_PLACES)("a random value in %j", (place) => {
    expect(leaks(place.replace("§", noise(32)), noise(32))).toEqual([]);
  });

  test.for([
    ["postgres://app:hunter2@db/app", "postgres://app:[REDACTED]@db/app"],
    ["A=1 DB_PASSWORD=a;b,c&d B=2", "A=1 DB_PASSWORD=[REDACTED] B=2"],
    [`send Basic ${btoa("me:hunter2")} along`, "send Basic [REDACTED] along"],
    ["?token=abc123def456&page=2", "?token=[REDACTED]&page=2"],
    ['password = "two \\" words" # note', 'password = "[REDACTED]" # note'],
    ["auth: { user: me, pass: hunter2 }", "auth: { user: me, pass: [REDACTED] }"],
    ["password:\n  - 'abcdefg1'\n  - 'abcdefg2'\nnext: 1", "password:\n  - '[REDACTED]'\nnext: 1"],
    ["passphrase: correct horse battery\nnext: 1", "passphrase: [REDACTED]\nnext: 1"],
    ["-H 'Authorization: Bearer abc' -v", "-H 'Authorization: Bearer [REDACTED]' -v"],
    ['{ "n": 1.0e400,\t"password": 123456, "é": "\\u00e9" }', '{ "n": 1.0e400,\t"password": 0, "é": "\\u00e9" }'],
    ['{"a":"DB_PASSWORD\\u003dhunter2"}', '{"a":"DB_PASSWORD=[REDACTED]"}'],
    ['{"a":"redis:\\/\\/:hunter2@h"}', '{"a":"redis://:[REDACTED]@h"}'],
    ['{"password":"hunter2"}{"password":"cut of', '{"password":"[REDACTED]"}{"password":"[REDACTED]'],
    [`{"${TOKENS[0]}":1,"${TOKENS[1]}":2}`, '{"[REDACTED]":1,"[REDACTED] 2":2}'],
  ])("only the secret goes (%#)", ([text, expected]) => {
    expect(mask(text)).toBe(expected);
  });

  const encrypted = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00", "", ...KEY_LINES];
  test.for([
    ["plain", pem("")],
    ["OpenSSH, with CRLF", pem("OPENSSH ").replaceAll("\n", "\r\n")],
    ["encrypted", pem("RSA ", encrypted)],
    ["on one line", pem("EC ").replaceAll("\n", " ")],
    ["with escaped newlines", `KEY="${pem().replaceAll("\n", "\\n")}"`],
    ["in a service account", JSON.stringify({ private_key: pem("") }, null, 2)],
    ["in YAML", `private_key: |\n${pem().replace(/^/gm, "    ")}`],
    ["in a numbered listing", pem().replace(/^/gm, "    12→")],
    ["in a diff", pem().replace(/^/gm, "-")],
    ["as the lines of a patch", JSON.stringify(pem().replace(/^/gm, "+").split("\n"))],
    ["joined in code", `"${pem().replaceAll("\n", '\\n" +\n  "')}"`],
    ["cut off", [marker("BEGIN"), ...KEY_LINES.slice(0, 3)].join("\n")],
  ])("a private key: %s", ([, text]) => {
    expect(KEY_LINES.flatMap((line) => leaks(text, line))).toEqual([]);
  });

  test("real private keys go whole, and their public keys stay", () => {
    for (const [type, options] of [["rsa", { modulusLength: 2048 }], ["ec", { namedCurve: "P-256" }], ["ed25519"]]) {
      const { privateKey, publicKey } = generateKeyPairSync(type, options);
      const rest = publicKey.export({ type: "spki", format: "pem" });
      expect(mask(inLine(privateKey.export({ type: "pkcs8", format: "pem" }) + rest))).toBe(
        inLine(`[REDACTED]\n${rest}`),
      );
    }
  });
});

describe("what is no secret", () => {
  test.for(HARMLESS)("%j", (text) => {
    for (const wrap of WRAPPINGS) expect(mask(wrap(text))).toBe(wrap(text));
  });

  test("every line that the real agents wrote", () => {
    const files = readdirSync(fixture(), { recursive: true }).filter((name) => /^(?!cases).*\.jsonl?$/.test(name));
    const lines = files.flatMap((name) => readFileSync(join(fixture(), name), "utf8").split("\n"));
    expect(lines.length).toBeGreaterThan(1000);
    expect(lines.filter((line) => mask(line) !== line)).toEqual([]);
  });

  test("an image of 15 MiB", () => {
    const bytes = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(11 * 2 ** 20));
    const line = inLine([{ type: "image", source: { data: bytes.toString("base64") } }]);
    expect(mask(line) === line).toBe(true);
  });
});

test("maskDeep masks by content and by key, repairs Unicode, and leaves the rest", () => {
  const rest = {
    session_id: "ab5e8b71",
    cwd: "/home/dev/secret-token",
    ended_at: "2026-01-01T00:00:00Z",
    n: [1000, null],
  };
  const value = { ...rest, lines: [inLine(TOKENS[0])], input: { password: "hunter2" }, title: "cut \ud83d" };
  const masked = maskDeep(value);
  expect(masked).toEqual({
    ...rest,
    lines: [inLine("[REDACTED]")],
    input: { password: "[REDACTED]" },
    title: "cut \ufffd",
  });
  expect(maskDeep(masked)).toEqual(masked);
  expect(value.input.password).toBe("hunter2");
});
