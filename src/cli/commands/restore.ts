import { messageOf } from "../../base/errors.ts";
import { labelOf } from "../../sessions/model/managed/session.ts";
import type { Session } from "../../sessions/model/record.ts";
import { folderOf } from "../../supervisor/launch-plan.ts";
import { planRestore, type RestorePlan, restore } from "../../supervisor/requests/restart.ts";
import { command, mainOf } from "../command.ts";
import { quoted, underHome } from "../format.ts";
import { runRequest } from "../managed-request.ts";
import { print, printJson, say } from "../terminal.ts";
import { cellOf } from "../width.ts";

export const main = mainOf(
  command("restore")
    .option("--dry-run", "say what would be revived, and start nothing")
    .option("--json", "print the interrupted sessions as an array for programs")
    .action(({ dryRun = false, json = false }: { dryRun?: boolean; json?: boolean }) => {
      const announce = (plan: RestorePlan): void => {
        if (json) printJson(plan.entries.map(toJson));
        else if (dryRun) for (const entry of plan.entries) print(cellOf(forecast(entry)));
        if (plan.entries.length === 0) say("No session was interrupted by a reboot.");
        else if (dryRun) say("This was a dry run: nothing was started.");
        for (const session of plan.doubtful) say(leftAlone(session));
      };
      return runRequest(
        (context) =>
          dryRun ? announce(context.db.transaction(() => planRestore(context))) : restore(context, announce),
        { needsTmux: !dryRun },
      );
    }),
);

type Entry = RestorePlan["entries"][number];

const described = (session: Session): string => labelOf(session) + (session.title ? ` (${session.title.text})` : "");

function forecast({ session, obstacle }: Entry): string {
  if (obstacle) return `Would not revive: ${messageOf(obstacle)}`;
  return `Would revive ${described(session)} in ${underHome(folderOf(session))}`;
}

function leftAlone(session: Session): string {
  const how = session.run.end?.diedOf === "terminal_closed" ? "its terminal was closed" : "it was ended";
  return `Left alone: ${described(session)}, because ${how} before the reboot. \`lastword restart ${quoted(labelOf(session))}\` revives it.`;
}

function toJson({ session, obstacle }: Entry): Record<string, unknown> {
  const { id, name, title, vendor } = session;
  return {
    id,
    name,
    title: title?.text ?? null,
    vendor,
    cwd: folderOf(session),
    problem: obstacle ? messageOf(obstacle) : null,
  };
}
