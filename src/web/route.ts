import { useEffect, useState } from "preact/hooks";
import { type Query, withQuery } from "./api.ts";

export interface Route {
  sessionId: string | null;
  query: URLSearchParams;
}

function currentRoute(): Route {
  const [, sessionId, query] = /^#\/(?:sessions\/([\w-]+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { sessionId: sessionId?.replaceAll("-", "") ?? null, query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

export const listLink = (query: Query = {}): string => withQuery("#/", query);
export const sessionLink = (id: string, query: Query = {}): string => withQuery(`#/sessions/${id}`, query);
