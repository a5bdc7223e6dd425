import { allowed } from "./allowed.ts";
import { background } from "./background.ts";
import { permission } from "./permission.ts";
import type { Scene } from "./stage.ts";
import { work } from "./work.ts";

const inCodeMode = (scene: Scene): Scene => ({
  ...scene,
  name: `${scene.name}-code-mode`,
  agents: ["codex"],
  inCodeMode: true,
});

export const SCENES = [work, permission, allowed, background].flatMap((scene) => [scene, inCodeMode(scene)]);
