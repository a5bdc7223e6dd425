// The launcher's way round Node. It only routes: whoever takes a raw hook in reads the payload as any hook's is read.
// This is POSIX sh that dash and bash 3.2 both take, so no `case` stands inside `$( )`.

import { DRAFT_PREFIX, OFFER_SUFFIX, OFFERS } from "../../sessions/store/offers.ts";
import { RAW_SUFFIX } from "../../sessions/store/spool.ts";
import { VENDORS } from "../../vendors/index.ts";
import { LAUNCHER_VARIABLE } from "../stdin.ts";

/** With more than this waiting, the watcher is not taking them in. */
const MAX_WAITING = 8;
/** A longer payload goes to Node. It is well below what `dd` reads at most, so a shorter one was read to its end. */
const MAX_CHARS = 32_768;
/** For stdin to close. The strictest agent gives an end hook one second in all. */
const WAIT_SECONDS = 0.25;
/** The agent's PATH may have anything or nothing, and loading a locale is a third of such a program's time. */
const TOOL = "PATH=/usr/bin:/bin:$PATH LC_ALL=C";

/** Falls through with stdin untouched if no live watcher has made this agent an offer. `start` runs `lastword hook`. */
export function shortcutScript(start: string): string {
  const named = Object.values(VENDORS).flatMap(({ name, hookSetup: { shortcut } }) => {
    const agents = shortcut ? shortcut.pidVariable && `$${shortcut.pidVariable}` : "none";
    return agents ? `  ${name}) lw_agents=${agents} ;;\n` : [];
  });
  return `
# Whether the offer's watcher runs: it is no zombie, is not stopped, and has not left its PID to another process.
lw_is_watched() {
  { read -r lw_vendor lw_id lw_agent_id lw_watcher lw_start lw_events && IFS= read -r lw_transcript && read -r lw_head; } <"$lw_offer" &&
    kill -0 "$lw_watcher" || return 1
  [ "$lw_start" = - ] && return 0
  read -r lw_stat <"/proc/$lw_watcher/stat" || return 1
  set -- \${lw_stat##*) }
  case $1 in [RSD]) [ "\${20}" = "$lw_start" ] ;; *) return 1 ;; esac
}

# Prints stdin as far as it comes in time, and fails unless that was all of it.
lw_read() {
  ${TOOL} dd bs=4096 count=64 <&3 &
  lw_reader=$!
  (
    trap 'kill -9 $!; wait; exit' TERM
    ${TOOL} sleep ${WAIT_SECONDS} &
    wait $!
    kill "$lw_reader"
  ) >/dev/null &
  wait "$lw_reader"
  lw_status=$?
  kill $!
  wait
  return "$lw_status"
}

lw_has() {
  case $lw_payload in *"\\"$1\\":\\"$2"* | *"\\"$1\\": \\"$2"*) return 0 ;; esac
  return 1
}

lw_is_offered() {
  lw_has session_id "$lw_agent_id\\"" && lw_has transcript_path "$lw_transcript\\"" && lw_has cwd / || return 1
  set -- "$LASTWORD_HOME/spool/$lw_id".*
  [ $# -lt ${MAX_WAITING} ] || return 1
  for lw_event in $lw_events; do lw_has hook_event_name "$lw_event\\"" && return 0; done
  return 1
}

# The transcript's size is noted now, because the agent writes on as soon as we exit.
lw_spool() {
  lw_draft=\${lw_offer%/*}/${DRAFT_PREFIX}$$
  lw_file=$LASTWORD_HOME/spool/$lw_id.$$${RAW_SUFFIX}
  [ ! -e "$lw_file" ] && {
    printf '%s\\n' "$lw_head" &&
      if [ -f "$lw_transcript" ]; then ${TOOL} wc -c <"$lw_transcript"; else echo 0; fi &&
      printf %s "$lw_payload"
  } >"$lw_draft" && ${TOOL} mv "$lw_draft" "$lw_file"
}

lw_agents= lw_state=
case $2 in
${named.join("")}esac
# Else the agent is our parent, or that of the shell that runs our command.
if [ -z "$lw_agents" ] && for lw_offer in "$LASTWORD_HOME"/${OFFERS}/*; do [ -d "$lw_offer" ]; done; then
  if read -r lw_stat <"/proc/$PPID/stat"; then
    lw_stat=\${lw_stat##*) ? }
    lw_agents="$PPID \${lw_stat%% *}"
  else
    lw_agents="$PPID $(/bin/ps -o ppid= -p "$PPID")"
  fi
fi
for lw_agent in $lw_agents; do
  for lw_offer in "$LASTWORD_HOME"/${OFFERS}/*/"$lw_agent${OFFER_SUFFIX}"; do
    lw_is_watched && [ "$lw_vendor" = "$2" ] || continue
    if [ -z "$lw_state" ]; then
      lw_state=read
      { lw_payload=$(lw_read); } 3<&0 && [ \${#lw_payload} -le ${MAX_CHARS} ] || break 2
    fi
    lw_is_offered || continue
    umask 077
    lw_spool || break 2
    # A watcher that has left meanwhile may not have seen it.
    [ -f "$lw_offer" ] && kill -0 "$lw_watcher" && exit 0
    lw_state=spooled
    break 2
  done
done
if [ -n "$lw_state" ]; then
  { printf %s "$lw_payload" | ${LAUNCHER_VARIABLE}=$lw_state ${start} 3<&0 <&4 4<&-; } 4<&0
  exit 0
fi
`;
}
