// Requests to the server, with its token if it has one.

import { askForToken, storedToken } from "./token.js";

function urlOf(path, query) {
  const url = new URL(`api/${path}`, document.baseURI);
  url.search = new URLSearchParams(query);
  return url;
}

/** The response, or an Error that names the cause of a refusal. */
export async function request(path, query = {}, options = {}) {
  for (;;) {
    const headers = storedToken() ? { Authorization: `Bearer ${storedToken()}` } : {};
    const response = await fetch(urlOf(path, query), { ...options, headers }).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it running?");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const body = await response.json().catch(() => ({}));
      throw new Error(body.error ?? `The server failed, with status ${response.status}.`);
    }
    await askForToken();
  }
}

export const get = async (path) => (await request(path)).json();

/** The objects of a response that has one on each line, as they arrive. */
export async function* objectsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The connection to the server broke.");
    });
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

export function openLive(query) {
  const url = urlOf("live", query);
  url.protocol = url.protocol.replace("http", "ws");
  const hex = [...(storedToken() ?? "")].map((c) => c.charCodeAt(0).toString(16)).join("");
  return new WebSocket(url, hex ? ["sellion", `bearer.${hex}`] : ["sellion"]);
}
