import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { SessionDetail, SubagentView } from "../protocol/views.ts";
import { sessionPath } from "./api.ts";
import { Fold, Item } from "./items.tsx";
import { follow } from "./live.ts";
import { type Move, Pager, type PagerState } from "./pager.ts";
import { type Block, blocksOf } from "./paging.ts";
import { Pending } from "./parts.tsx";
import { type Anchor, anchorIn, isAtBottom, land } from "./scroll.ts";
import { counted } from "./words.ts";

interface Props {
  session: SessionDetail;
  agentId: string | null;
  /** The line to open at; otherwise the latest, or the first when nested. */
  line: number | null;
  isNested?: boolean;
}

export function Conversation({ session, agentId, line, isNested = false }: Props): JSX.Element {
  const id = session.session_id;
  const scroller = useRef<HTMLDivElement>(null);
  const anchor = useRef<Anchor | null>(null);
  const [state, setState] = useState<PagerState>({});
  const pager = useMemo(() => {
    const opening = line === null ? (isNested ? "top" : "bottom") : { line };
    return new Pager(sessionPath(id), agentId, opening, (next) => {
      anchor.current = anchorIn(scroller.current);
      setState(next);
    });
  }, [id, agentId, line, isNested]);
  useEffect(
    () => follow(id, () => pager.refresh(() => !isNested && isAtBottom(scroller.current))),
    [id, pager, isNested],
  );
  useLayoutEffect(() => land(scroller.current, state.landing, anchor.current), [state]);

  const { page, error } = state;
  if (!page) return <Pending what="the conversation" error={error} />;
  const blocks = blocksOf(page, agentId === null ? session.subagents : []);
  const speakers = agentId === null ? { asker: "User", agent: session.agent } : { asker: "Task", agent: "Subagent" };
  const button = (move: Move, label: string): JSX.Element => (
    <button type="button" onClick={() => pager.move(move)}>
      {label}
    </button>
  );
  return (
    <div ref={scroller} class={isNested ? "conversation" : "conversation scroller"} tabIndex={isNested ? undefined : 0}>
      {page.has_earlier && (
        <div class="paging">
          {button("first", "Go to the start")}
          {button("earlier", "Show earlier")}
        </div>
      )}
      {blocks.length === 0 && (
        <p class="pending">Nothing has been said {page.has_earlier ? "in these lines" : "yet"}.</p>
      )}
      <ol>
        {blocks.map((block, index) => (
          <li key={block.key} data-line={block.line} class={classOf(block, line)}>
            {isUndone(block) && !isUndone(blocks[index - 1]) && (
              <p class="notice">Rewound: the agent no longer counts this</p>
            )}
            {block.kind === "item" ? (
              <Item item={block.item} result={block.result} {...speakers} />
            ) : (
              <Subagent session={session} subagent={block.subagent} />
            )}
          </li>
        ))}
      </ol>
      {page.has_later && (
        <div class="paging">
          {button("later", "Show later")}
          {button("latest", "Go to the end")}
        </div>
      )}
      {error && error.status !== 0 && <Pending what="more" error={error} />}
    </div>
  );
}

const isUndone = (block: Block | undefined): boolean => block?.kind === "item" && block.item.undone === true;

function classOf(block: Block, foundLine: number | null): string {
  return [block.kind === "item" && block.line === foundLine && "found", isUndone(block) && "undone"]
    .filter(Boolean)
    .join(" ");
}

function Subagent({ session, subagent }: { session: SessionDetail; subagent: SubagentView }): JSX.Element {
  const { agent_id, agent_type, lines, stopped } = subagent;
  return (
    <Fold
      kind="subagent"
      name="Subagent"
      hint={agent_type ?? agent_id}
      note={stopped ? counted(lines, "line") : "running"}
    >
      <Conversation session={session} agentId={agent_id} line={null} isNested />
    </Fold>
  );
}
