// Slow because a conversation that is left by a live agent settles for 1.5 s.
import { join } from "node:path";
import { Agent, prompt, quiet, test } from "../support/agent.ts";
import { until } from "../support/until.ts";

test.concurrent.for([false, true])(
  "watch follows /clear and /resume until the agent dies (hooks: %s)",
  async (hasHooks, { agent, tap, box, expect }) => {
    const next = Object.assign(new Agent(box), { process: agent.process });
    const enter = ({ uuid, cwd }: Agent) =>
      box.write(join(box.home, ".claude", "sessions", `${agent.pid}.json`), JSON.stringify({ sessionId: uuid, cwd }));
    const lines: string[] = [];
    const say = async (where: Agent, text: string) => {
      lines.push(...where.write(prompt(text)));
      await until(() => tap.lines().length === lines.length);
    };
    const move = async (from: Agent, to: Agent, reason: string) => {
      if (hasHooks) await from.hook("SessionEnd", { reason });
      enter(to);
      if (hasHooks) await to.start(reason);
      await from.delivered();
    };
    for (const one of [agent, next]) one.cwd = "/project";
    enter(agent);
    const watch = box.start(["watch", "--parent-pid", `${agent.pid}`]);
    await say(agent, "first");
    await move(agent, next, "clear");
    await say(next, "second");
    await move(next, agent, "resume");
    await say(agent, "third");
    expect(watch.output.code).toBeNull();

    await agent.die();
    expect((await watch.exited).code).toBe(0);
    await quiet(box);
    expect(tap.lines()).toEqual(lines);
    expect(tap.story().filter((word) => word === "start")).toHaveLength(3);
    expect(tap.ends().map(({ session_id, reason, end_detail }) => [session_id, end_detail ?? reason])).toEqual([
      [agent.id, hasHooks ? "clear" : "superseded"],
      [next.id, hasHooks ? "resume" : "superseded"],
      [agent.id, "parent_exited"],
    ]);
  },
);
