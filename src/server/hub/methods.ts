import { checkedBatch } from "../batch.ts";
import type { Recorder } from "../lifecycle.ts";
import { checked, parsedJson, Refusal } from "../refusal.ts";
import { titleText, wireId } from "../requests.ts";
import { TITLE_RANK } from "../store/sqlite/sessions.ts";

/** The link on which a method was called. */
export interface Caller {
  join(sessionId: string, agentId: string | null): void;
  leave(sessionId: string, agentId: string | null): void;
}

interface Method {
  arity: number;
  run(args: unknown[], recorder: Recorder, caller: Caller): unknown;
}

function streamOf([sessionId, agentId]: unknown[]): [sessionId: string, agentId: string | null] {
  return [checked(wireId, sessionId, "sessionId"), agentId === null ? null : checked(wireId, agentId, "agentId")];
}

function titleMethod(rank: number): Method {
  return {
    arity: 7,
    run: ([id, title], recorder) =>
      recorder.title(checked(wireId, id, "sessionId"), checked(titleText, title, "title"), rank),
  };
}

const METHODS: Record<string, Method> = {
  WatcherConnect: {
    arity: 2,
    run(args, recorder, caller) {
      const stream = streamOf(args);
      caller.join(...stream);
      return (recorder.lastLine(...stream) ?? -1) + 1;
    },
  },
  SendTranscriptBatch2: {
    arity: 1,
    run([batch], recorder) {
      recorder.append(checkedBatch(batch));
    },
  },
  SendTranscriptBatch: {
    arity: 6,
    run([session_id, agent_id, lines, line_numbers, json, vendor], recorder) {
      const repository = typeof json === "string" ? parsedJson(json, "repository") : json;
      recorder.append(checkedBatch({ session_id, agent_id, lines, line_numbers, repository, vendor }));
    },
  },
  SendTitle: titleMethod(TITLE_RANK.first),
  UpdateTitle: titleMethod(TITLE_RANK.better),
  WatcherDrainComplete: { arity: 2, run: (args, _recorder, caller) => caller.leave(...streamOf(args)) },
};

/** Like ASP.NET Core, the hub ignores the letter case of a method's name. */
const BY_LOWER_CASE = new Map(Object.entries(METHODS).map(([name, method]) => [name.toLowerCase(), method]));

export function invoke(target: string, args: unknown[], recorder: Recorder, caller: Caller): unknown {
  const method = BY_LOWER_CASE.get(target.toLowerCase());
  // Clients recognise a missing method by ASP.NET Core's words.
  if (!method) throw new Refusal(404, `Method does not exist: ${target.slice(0, 100)}.`);
  if (args.length !== method.arity) {
    throw new Refusal(400, `${target} takes ${method.arity} argument(s), not ${args.length}. Send explicit nulls.`);
  }
  return method.run(args, recorder, caller);
}
