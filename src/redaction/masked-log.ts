import type { Log } from "../base/log.ts";
import { appendToLog } from "../base/log.ts";
import { mask } from "./mask.ts";

const MAX_MESSAGE_CHARS = 2000;

/** A log whose messages are masked and kept to one line. A message that repeats the one before is dropped. */
export function openLog(name: string, echo?: Log): Log {
  let previous = "";
  return (message) => {
    if (message === previous) return;
    previous = message;
    const text = mask(message)
      .slice(0, MAX_MESSAGE_CHARS)
      .replace(/[\r\n]+/g, " ");
    echo?.(text);
    appendToLog(name, text);
  };
}
