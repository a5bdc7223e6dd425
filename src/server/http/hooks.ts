import { Hono } from "hono";
import type * as z from "zod/mini";
import { DEFAULT_VENDOR, type VendorName } from "../../vendors/names.ts";
import { checkedBatch } from "../batch.ts";
import type { Recorder } from "../lifecycle.ts";
import { checked } from "../refusal.ts";
import * as requests from "../requests.ts";
import { activityOfNotification } from "../store/activity.ts";
import { TITLE_RANK } from "../store/sqlite/sessions.ts";
import { type Env, jsonBody } from "./context.ts";

/** The routes under `/hooks`. */
export function hookRoutes(recorder: Recorder): Hono<Env> {
  const routes = new Hono<Env>();
  const { hookBodyBytes, transcriptBodyBytes } = recorder.limits;

  function hook<Body>(
    path: string,
    schema: z.ZodMiniType<Body>,
    act: (body: Body, vendor: VendorName) => unknown,
  ): void {
    routes.post(path, async (call) => {
      const vendor = checked(requests.vendorName, call.req.param("vendor") ?? DEFAULT_VENDOR, "The vendor");
      const body = checked(schema, await jsonBody(call, hookBodyBytes), "The body");
      return call.json((await act(body, vendor)) ?? {});
    });
  }

  hook("/session-start/:vendor?", requests.sessionStart, (start, vendor) => recorder.start(start, vendor));
  hook("/session-end/:vendor?", requests.sessionEnd, async (end, vendor) => ({
    generate_whats_done: await recorder.end(end, vendor),
  }));
  hook("/subagent-start", requests.subagentEvent, (event) => recorder.subagent(event, false));
  hook("/subagent-stop", requests.subagentEvent, (event) => recorder.subagent(event, true));
  hook("/stop", requests.turnStop, ({ session_id }) => recorder.heard(session_id, "idle"));
  hook("/notification", requests.notification, ({ session_id, notification_type, message }) =>
    recorder.heard(session_id, activityOfNotification(notification_type), message),
  );
  hook("/whats-done", requests.whatsDone, (summary) => recorder.summary(summary));
  for (const path of ["/session-title", "/set-title"]) {
    hook(path, requests.title, ({ session_id, title }) => recorder.title(session_id, title, TITLE_RANK.better));
  }
  routes.post("/transcript", async (call) =>
    call.json({ processed: recorder.append(checkedBatch(await jsonBody(call, transcriptBodyBytes))) }),
  );
  return routes;
}
