/**
 * The platform whose ways lastword follows. Tests set `LASTWORD_PLATFORM=darwin` to take macOS's paths on Linux, and
 * hooks, watchers and panes inherit it. Only a native binary is chosen by `process.platform` instead.
 */
export const PLATFORM: NodeJS.Platform = process.env.LASTWORD_PLATFORM === "darwin" ? "darwin" : process.platform;

/** Names a file in /proc. Where there is no /proc it names nothing, so opening it fails with ENOENT. */
export function procPath(path: string): string {
  return PLATFORM === "linux" ? `/proc/${path}` : "";
}
