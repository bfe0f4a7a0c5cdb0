// Requests to the server's public API. The browser adds the sign-in cookie.

const PATIENCE = 10_000; // ms

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * @param {string} method @param {string} path @param {object} [body] sent as JSON, unless it is a file
 * @param {{token?: string, patience?: number}} options a token outranks the cookie
 * @returns {Promise<any>} what the server sent, parsed if it is JSON
 */
export async function request(method, path, body, { token, patience = PATIENCE } = {}) {
  const response = await fetch(path, {
    method,
    headers: {
      ...(body && { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" }),
      ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }),
    },
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  }).catch(() => {
    throw new Refusal(0, "The server did not answer.");
  });
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = await (isJson ? response.json() : response.blob()).catch(() => {
    throw new Refusal(0, "The server's answer broke off.");
  });
  if (!response.ok) throw new Refusal(response.status, answer.detail ?? `The server answered ${response.status}.`);
  return answer;
}

/** The path of a route, from its parts. An id stays one part, whatever it holds. @param {(string | number)[]} parts */
export const route = (...parts) => `/api/v1/${parts.map(encodeURIComponent).join("/")}`;

/** @param {string} path @param {Record<string, string | number>} values */
export const query = (path, values) =>
  `${path}?${new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]))}`;

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
