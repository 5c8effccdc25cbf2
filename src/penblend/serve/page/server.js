const UNREADABLE = "The server's answer cannot be read. Is penblend serve still running there?";
const SILENT = "The server does not answer. Is penblend serve still running?";
const CAUSES = {
  413: "That is too much text. Try a shorter part of it.",
  500: "Something went wrong in penblend. Try again, or try other text.",
  503: "The server is busy. Try again in a moment.",
};

// Any later answer shows that such a failure is over.
export const isOfConnection = (message) => [SILENT, UNREADABLE, CAUSES[503]].includes(message);

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(UNREADABLE);
  }
}

function silent() {
  throw new Error(SILENT);
}

async function answer(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const request = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(route, { ...request, signal }).catch(silent);
  if (response.ok) return response;
  const cause = CAUSES[response.status] ?? parsed(await response.text().catch(silent))?.error;
  throw new Error(cause?.replace(/^[\w.]+: /, "") ?? UNREADABLE); // less the API's name for a field
}

export async function call(route, body, signal) {
  return parsed(await (await answer(route, body, signal)).text().catch(silent));
}

export async function fetchedFile(route, body) {
  return (await answer(route, body)).blob().catch(silent);
}

// Yields the lines that have come, as a list, so that a page that falls behind draws them at once.
export async function* streamed(route, body, signal) {
  const response = await answer(route, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read; !(read = await reader.read().catch(silent)).done; ) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    const records = lines.map(parsed);
    const failure = records.at(-1)?.error && records.pop();
    if (records.length) yield records;
    if (failure) throw new Error(failure.error);
    await new Promise((resume) => setTimeout(resume)); // so that a click on Cancel gets its turn
    signal.throwIfAborted();
  }
  if (unfinished) throw new Error(UNREADABLE);
}
