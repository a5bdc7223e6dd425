import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SessionDetail } from "../protocol/views.ts";
import { Actions } from "./actions.tsx";
import { sessionPath } from "./api.ts";
import { Conversation } from "./conversation.tsx";
import { useResource } from "./live.ts";
import { Ago, Badge, Pending, Placeholder, usePageTitle } from "./parts.tsx";
import { sessionLink } from "./route.ts";
import { Sidebar } from "./sidebar.tsx";
import { counted, latestOf, placeOf, standingOf, titleOf } from "./words.ts";

interface Props {
  id: string;
  query: URLSearchParams;
  backLink: string;
}

export function SessionPage({ id, query, backLink }: Props): JSX.Element {
  const { body: session, error } = useResource<SessionDetail>(sessionPath(id), id);
  usePageTitle(session ? titleOf(session) : "Session");
  if (error?.status === 404) {
    return (
      <main class="page">
        <Placeholder title="No such session">
          <p>
            It was deleted, or it never reached this server. <a href={backLink}>See all sessions</a>.
          </p>
        </Placeholder>
      </main>
    );
  }
  if (!session) {
    return (
      <main class="page">
        <Pending what="the session" error={error} />
      </main>
    );
  }
  const agentId = query.get("agent");
  const line = /^\d+$/.test(query.get("line") ?? "") ? Number(query.get("line")) : null;
  return (
    <main class="session">
      <Heading session={session} agentId={agentId} backLink={backLink} />
      <Sidebar session={session} />
      <section class="card talk" aria-label="Conversation">
        {agentId && (
          <p class="banner">
            This is subagent {agentId}. <a href={sessionLink(id)}>Back to the main conversation</a>
          </p>
        )}
        <Conversation key={`${agentId} ${line}`} session={session} agentId={agentId} line={line} />
        <p class="latest">{latestOf(session)}</p>
      </section>
    </main>
  );
}

function Heading(props: { session: SessionDetail; agentId: string | null; backLink: string }): JSX.Element {
  const { session, agentId, backLink } = props;
  const heading = useRef<HTMLHeadingElement>(null);
  // The link that led here is gone, so the keyboard and screen readers need a new place.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus();
  }, []);
  return (
    <header>
      <nav aria-label="Breadcrumb">
        <a href={backLink}>Sessions</a> › {placeOf(session)}
      </nav>
      <div class="headline">
        <h1 ref={heading} tabIndex={-1}>
          {titleOf(session)}
        </h1>
        <span role="status">
          <Badge of={standingOf(session)} />
        </span>
      </div>
      <p class="facts">
        <span>{session.agent}</span>
        {session.model && <span>{session.model}</span>}
        {session.branch && <span class="branch">{session.branch}</span>}
        {session.user && <span>{session.user}</span>}
        <span>{counted(session.lines, "line")}</span>
        <Ago time={session.ended_at ?? session.last_seen_at} />
      </p>
      <Actions session={session} agentId={agentId} backLink={backLink} />
    </header>
  );
}
