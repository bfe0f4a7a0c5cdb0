// Sending a file, and asking the server for work that takes a while.

import { Refusal, request, route } from "../api.js";

const MOST_MEGABYTES = { plans: 100, drawings: 200, videos: 2000 };
const PATIENCE = 3_600_000; // ms; the server has time limits of its own

export const VIDEOS = ".mp4,.mov,.m4v,.avi,.mkv,.webm,.ts";

/**
 * A file that is too large is refused here, as a browser shows no answer that comes while it is still sending.
 * @param {keyof MOST_MEGABYTES} kind @param {File} file @param {string[][]} options names and values
 */
export async function upload(kind, file, options = []) {
  if (file.size > MOST_MEGABYTES[kind] * 1e6)
    throw new Refusal(413, `${file.name} is larger than the limit of ${MOST_MEGABYTES[kind]} MB.`);
  return request("POST", `${route("editor", kind)}?${new URLSearchParams(options)}`, file, { patience: PATIENCE });
}

/** @param {string} task @param {object} body */
export const commission = (task, body) => request("POST", route("editor", task), body, { patience: PATIENCE });
