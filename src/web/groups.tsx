import type { JSX } from "preact";
import type { SessionView } from "../protocol/views.ts";
import { Ago, Badge } from "./parts.tsx";
import { placesOf } from "./places.ts";
import { preview } from "./prose.tsx";
import { sessionLink } from "./route.ts";
import { counted, standingOf, titleOf } from "./words.ts";

/** Sessions by repository, in the order in which they come. */
export function Groups({ sessions }: { sessions: SessionView[] }): JSX.Element {
  return (
    <>
      {placesOf(sessions).map(({ key, heading, members }) => {
        const active = members.filter(({ activity }) => activity !== null).length;
        return (
          <section key={key} class="group" aria-label={heading}>
            <header>
              <h2>{heading}</h2>
              <span>
                {counted(members.length, "session")}
                {active > 0 && `, ${active} active`}
              </span>
            </header>
            <ul class="card">
              {members.map((session) => (
                <li key={session.session_id}>
                  <Row session={session} />
                </li>
              ))}
            </ul>
          </section>
        );
      })}
    </>
  );
}

function Row({ session }: { session: SessionView }): JSX.Element {
  const { match } = session;
  return (
    <a class="row" href={sessionLink(session.session_id, { agent: match?.agent_id, line: match?.line })}>
      <span class="title">{titleOf(session)}</span>
      <Badge of={standingOf(session)} />
      <span class="facts">
        <span>{session.agent}</span>
        {session.branch && <span class="branch">{session.branch}</span>}
        {session.user && <span>{session.user}</span>}
        <Ago time={session.ended_at ?? session.last_seen_at} />
        {session.gaps > 0 && <span class="problem">{counted(session.gaps, "gap")}</span>}
      </span>
      <Preview session={session} />
    </a>
  );
}

function Preview({ session }: { session: SessionView }): JSX.Element | null {
  const { match, status, summary, summary_from_earlier_run, waiting_for } = session;
  if (match) {
    return (
      <span class="preview">
        {match.before}
        {match.found && <mark>{match.found}</mark>}
        {match.after}
      </span>
    );
  }
  const text = status === "ended" ? summary : waiting_for;
  const mark = status === "ended" && summary_from_earlier_run ? "An earlier run: " : "";
  return text ? <span class="preview">{mark + preview(text)}</span> : null;
}
