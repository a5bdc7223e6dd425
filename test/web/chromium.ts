import { chromium } from "playwright-core";
import { which } from "../support/sandbox.ts";

export const CHROMIUM = which("chromium") ?? which("chromium-browser") ?? which("google-chrome");
export const NO_CHROMIUM = "Chromium is not on PATH. Install it to run the dashboard's tests.";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Playwright adds a new, empty profile. `home` takes whatever Chromium writes outside it. */
export function launchChromium(home: string) {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  return chromium.launch({ executablePath: CHROMIUM, args: FLAGS, env: { HOME: home, PATH: "/usr/bin:/bin" } });
}
