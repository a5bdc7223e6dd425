import { type JSX, render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SIGNED_OUT } from "./api.ts";
import { SessionList } from "./list.tsx";
import { type Connection, useConnection } from "./live.ts";
import { listLink, useRoute } from "./route.ts";
import { SessionPage } from "./session.tsx";
import { SignIn } from "./sign-in.tsx";
import "./styles/base.css";
import "./styles/list.css";
import "./styles/session.css";
import "./styles/conversation.css";

const CONNECTION_LABELS: Record<Connection, string> = {
  connecting: "Connecting",
  live: "Live",
  disconnected: "Disconnected",
};

function Masthead({ connection }: { connection?: Connection }): JSX.Element {
  return (
    <header class="masthead">
      <a class="brand" href={listLink()}>
        <img src="icon.svg" alt="" width={22} height={22} />
        lastword
      </a>
      {connection && (
        <span class={`connection ${connection}`} role="status">
          {CONNECTION_LABELS[connection]}
        </span>
      )}
    </header>
  );
}

function Dashboard(): JSX.Element {
  const connection = useConnection();
  const { sessionId, query } = useRoute();
  const lastList = useRef(listLink());
  if (sessionId === null) lastList.current = listLink(Object.fromEntries(query));
  return (
    <>
      <Masthead connection={connection} />
      {connection === "disconnected" && (
        <p class="banner" role="alert">
          The server cannot be reached, so this page may be out of date. It reconnects by itself;{" "}
          <code>lastword open</code> starts the built-in server again.
        </p>
      )}
      {sessionId === null ? (
        <SessionList query={query} />
      ) : (
        <SessionPage key={sessionId} id={sessionId} query={query} backLink={lastList.current} />
      )}
    </>
  );
}

function App(): JSX.Element {
  const [isSignedOut, setSignedOut] = useState(false);
  useLayoutEffect(() => addEventListener(SIGNED_OUT, () => setSignedOut(true)), []);
  if (!isSignedOut) return <Dashboard />;
  return (
    <>
      <Masthead />
      <SignIn onSignedIn={() => setSignedOut(false)} />
    </>
  );
}

render(<App />, document.body);
