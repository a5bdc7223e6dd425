import { readFileSync } from "node:fs";
import { VENDORS } from "../../src/vendors/index.ts";
import type { VendorName } from "../../src/vendors/names.ts";
import { fixture } from "../support/sandbox.ts";

export const sampleLines = (vendor: VendorName, name: string) =>
  readFileSync(fixture(vendor, "transcripts", `${name}.jsonl`), "utf8")
    .split("\n")
    .filter(Boolean);

export const sampleReadings = (vendor: VendorName, name: string) =>
  sampleLines(vendor, name).map((line) => VENDORS[vendor].readRecord(JSON.parse(line)));

export const sampleJson = (...path: string[]) => JSON.parse(readFileSync(fixture(...path), "utf8"));

export const sampleHook = (vendor: VendorName, name: string) => sampleJson(vendor, "hooks", `${name}.json`);
