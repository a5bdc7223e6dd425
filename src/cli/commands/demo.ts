import { command, mainOf } from "../command.ts";
import { playDemo } from "../demo/play.ts";

export const main = mainOf(command("demo").action(playDemo));
