// The last turn has finished, but a subagent and a background command are still at work when the agent dies.
import type { Ask } from "../support/model-dialects.ts";
import { letBuildEnd } from "./project.ts";
import type { Scene, Stage } from "./stage.ts";

const BUILD = "Build the project and tell me how big the bundle is";
const WATCH = "Start the dev watcher and leave it running";
const E2E = "Have a subagent run the end-to-end suite in the background";
const BRIEF = "Note the run in docs/e2e.md, then run `npm run e2e` and report any failure.";

const inBackground = ({ name, tools }: Stage, command: string, description: string) =>
  tools.shell(command, description, name === "claude" ? { run_in_background: true } : { yield_time_ms: 500 });

/** Claude Code ends its turn and is woken by a notification. Codex polls. */
async function build(stage: Stage) {
  const start = { calls: [inBackground(stage, "npm run build", "Build the bundle")] };
  const waiting = { text: "The build is running in the background." };
  const done = { text: "The build succeeded. `dist/api.js` is 212 kB." };
  if (stage.name === "claude") {
    const turn = stage.turn(BUILD, [start, waiting, done]);
    await Promise.all([turn, stage.finishes(waiting).then(() => letBuildEnd(stage.box))]);
    return;
  }
  const poll = (ask: Ask) => {
    letBuildEnd(stage.box);
    return { text: "It is still bundling.", calls: [stage.tools.awaitCommand(ask)] };
  };
  await stage.turn(BUILD, [start, poll, done]);
}

export const background: Scene = {
  name: "background",
  agents: ["claude", "codex"],
  async play(stage) {
    const { tools } = stage;
    stage.script.title = "Build and run the end-to-end suite";
    await build(stage);
    await stage.turn(WATCH, [
      { calls: [inBackground(stage, "npm run dev", "Start the watcher")] },
      { text: "The watcher is running, and I've left it on." },
    ]);
    await stage.runs("dev");

    const started = { text: "A subagent is running the suite. I'll report when it finishes." };
    const call = tools.shell("npm run e2e", "Run the end-to-end suite");
    stage.script.on(BRIEF, [
      async () => {
        await stage.finishes(started);
        return { calls: [tools.write("docs/e2e.md", "# End-to-end runs\n\n- feat/auth: started\n")] };
      },
      { text: "Starting the suite now.", calls: [call] },
    ]);
    await stage.turn(E2E, [{ calls: [tools.delegate("Run the end-to-end suite", BRIEF)] }, started]);
    await stage.runs("e2e");
    await stage.hasWritten("Starting the suite now.", "npm run e2e");
    return {
      prompts: [BUILD, WATCH, E2E],
      files: ["docs/e2e.md"],
      ending: { kind: "cut_off", call },
      running: ["npm run dev", "npm run e2e"],
    };
  },
};
