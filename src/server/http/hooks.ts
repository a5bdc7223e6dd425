import { Hono } from "hono";
import type * as z from "zod/mini";
import { DEFAULT_VENDOR } from "../../vendors/names.ts";
import { storeBatch } from "../batch.ts";
import type { ServerParts } from "../parts.ts";
import { checked, unknownSession } from "../refusal.ts";
import * as requests from "../requests.ts";
import { cueOfNotification } from "../store/cues.ts";
import { type Store, TITLE_RANK } from "../store/store.ts";
import { type Env, withBody, withJsonBody } from "./context.ts";
import { storeImport } from "./import.ts";

/** The routes under `/hooks`. */
export function hookRoutes({ lifecycle, limits, intake, metrics }: ServerParts): Hono<Env> {
  const routes = new Hono<Env>();
  const { hookBodyBytes, transcriptBodyBytes } = limits;

  function hook<Body>(
    path: string,
    schema: z.ZodMiniType<Body>,
    act: (store: Store, body: Body, vendor: string) => unknown,
  ): void {
    routes.post(path, async (call) => {
      const vendor = checked(requests.vendorName, call.req.param("vendor") ?? DEFAULT_VENDOR, "The vendor");
      const body = await withJsonBody(call, intake, hookBodyBytes, async (json) => checked(schema, json, "The body"));
      return call.json((await act(call.var.store, body, vendor)) ?? {});
    });
  }

  hook("/session-start/:vendor?", requests.sessionStart, async (store, start, vendor) => {
    await lifecycle.start(store, start, vendor);
    return { takes_status: true, takes_lease: true, takes_import: true };
  });
  hook("/lease", requests.renewal, async (store, { session_id, started_at }) => ({
    known: await store.renewLease(session_id, started_at ?? null),
  }));
  hook("/session-end/:vendor?", requests.sessionEnd, async (store, end, vendor) => ({
    generate_whats_done: await lifecycle.end(store, end, vendor),
  }));
  hook("/subagent-start", requests.subagentEvent, (store, event) => store.recordSubagent(event, false));
  hook("/subagent-stop", requests.subagentEvent, (store, event) => store.recordSubagent(event, true));
  hook("/stop", requests.turnStop, (store, { session_id }) => store.recordSignOfLife(session_id, "stopped"));
  hook("/status", requests.runStatus, (store, status) => store.recordStatus(status.session_id, status));
  hook("/notification", requests.notification, (store, { session_id, notification_type, message }) =>
    store.recordSignOfLife(session_id, cueOfNotification(notification_type), message),
  );
  hook("/whats-done", requests.whatsDone, async (store, summary) => {
    if (!(await store.recordSummary(summary))) throw unknownSession(summary.session_id);
  });
  for (const path of ["/session-title", "/set-title"]) {
    hook(path, requests.title, (store, { session_id, title }) =>
      store.recordTitle(session_id, title, TITLE_RANK.better),
    );
  }
  routes.post("/transcript", async (call) =>
    call.json({
      processed: await withJsonBody(call, intake, transcriptBodyBytes, (json) =>
        storeBatch(call.var.store, json, metrics),
      ),
    }),
  );
  routes.post("/import", async (call) => {
    const store = (bytes: Buffer): Promise<string[]> => storeImport(call.var.store, bytes, metrics);
    return call.json({ recorded: await withBody(call, intake, limits.importBodyBytes, (bytes) => bytes, store) });
  });
  return routes;
}
