const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  constructor(
    /** 0 if the server did not answer. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const SIGNED_OUT = "lastword:signed-out";

export async function request<Body>(path: string, init?: RequestInit): Promise<Body> {
  let response: Response;
  let body: unknown;
  try {
    response = await fetch(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    body = await response.json();
  } catch {
    throw new ApiError(0, "The server does not answer.");
  }
  if (response.ok) return body as Body;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  throw new ApiError(response.status, (body as { error?: string }).error ?? `The server answered ${response.status}.`);
}

export type Query = Record<string, string | number | null | undefined>;

/** Leaves out whatever is empty. */
export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value || value === 0 ? [[name, `${value}`]] : []));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const sessionPath = (id: string): string => `api/sessions/${encodeURIComponent(id)}`;
