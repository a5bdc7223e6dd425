import { lintSource } from "@secretlint/core";
import { creator } from "@secretlint/secretlint-rule-preset-recommend";
import { expect, test } from "vitest";
import { mask } from "../../src/redaction/mask.ts";
import { noise, PLACES, pem, TOKENS } from "./samples.ts";

async function findings(content) {
  const { messages } = await lintSource({
    source: { content, filePath: "transcript.txt", ext: ".txt", contentType: "text" },
    options: { config: { rules: [{ id: "preset", rule: creator }] } },
  });
  return messages;
}

test("secretlint's recommended rules find secrets of many kinds before masking, and none after", async () => {
  const secrets = [...TOKENS, `https://${TOKENS.find((token) => token.includes("slack"))}`, pem()];
  const text = [...secrets, ...PLACES.map((place) => place.replace("§", noise(40)))].join("\n");
  const rules = new Set((await findings(text)).map(({ ruleId }) => ruleId));
  expect(rules.size).toBeGreaterThanOrEqual(12);
  // Its URL rules take any text in a password's place for a password, our marker included.
  const withoutMarker = (masked) => masked.replaceAll(":[REDACTED]@", "@");
  expect(await findings(withoutMarker(mask(text)))).toEqual([]);
  expect(await findings(withoutMarker(JSON.parse(mask(JSON.stringify({ text }))).text))).toEqual([]);
});
