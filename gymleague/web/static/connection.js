// Requests to the server, which may be lost on the way there or back.

const TIMEOUT = 10_000; // The server answers within about a second, even while a player thinks.

export class Lost extends Error {}

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

// Sends a GET, or a POST of `body`. `patient` allows time to load or compile a player.
export async function ask(path, body, patient = false) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.timeout(patient ? 6 * TIMEOUT : TIMEOUT) });
    answer = await response.json();
  } catch (cause) {
    throw new Lost("no answer", { cause });
  }
  if (!response.ok) throw new Refusal(response.status, answer.detail);
  return answer;
}

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
