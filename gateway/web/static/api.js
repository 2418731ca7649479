// Talking to the service.

const TIMEOUT = 8000; // milliseconds; a service that hangs is as lost as one that refuses

export async function get(path, query = {}) {
  const url = `api/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT) });
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.json();
}

/** A function like `get` that asks again only when the query or the version differs from last time. */
export function remembered(path) {
  let last = {};
  return async (version, query) => {
    const key = JSON.stringify([version, query]);
    if (key !== last.key) last = { key, answer: await get(path, query) };
    return last.answer;
  };
}

/** Wraps a job so that it never overlaps itself: calls made while it runs cause one more run afterwards. */
export function oneAtATime(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await job();
      }
    } finally {
      running = false;
    }
  };
}
