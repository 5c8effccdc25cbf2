// A section's request: a newer one replaces an older, and its state is shown under the form.
import { element } from "./elements.js";
import { isOfConnection } from "./server.js";

const LOADING = "A chat model can take over a minute to load, and longer if it must be downloaded first.";
const PATIENT_SECONDS = 5;

// `work` takes a signal that it is no longer wanted, and a function that shows its progress.
// That takes a message and, once there is any answer, the share of the work that is done.
export function onSubmit(section, model, work) {
  const part = (selector) => section.querySelector(selector);
  const [bar, clock] = [element("progress", { ariaLabel: "Progress" }), element("span", { className: "note" })];
  const waiting = element("div", { className: "waiting", hidden: true }, bar, clock);
  part(".status").after(waiting);
  let current = new AbortController();
  let began, ticking;

  function tick() {
    const seconds = Math.floor((Date.now() - began) / 1000);
    const mayBeLoading = model.chats && !bar.hasAttribute("value") && seconds >= PATIENT_SECONDS;
    clock.textContent = mayBeLoading ? `${seconds} s. ${LOADING}` : `${seconds} s`;
  }

  function say(status, share) {
    part(".status").textContent = status;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  function setBusy(isBusy, status) {
    say(status);
    part(".cancel").hidden = waiting.hidden = !isBusy;
    section.ariaBusy = String(isBusy);
    clearInterval(ticking);
    if (!isBusy) return;
    [began, ticking] = [Date.now(), setInterval(tick, 1000)];
    tick();
  }

  part("form").addEventListener("input", () => showProblem(section, ""));
  part(".cancel").addEventListener("click", () => {
    current.abort();
    setBusy(false, "Cancelled.");
  });
  part("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    current.abort();
    const { signal } = (current = new AbortController());
    showProblem(section, "");
    setBusy(true, "Working…");
    try {
      await work(signal, say);
      for (const problem of document.querySelectorAll(":is(.problem, .refusal):not(#map *)")) {
        if (isOfConnection(problem.textContent)) problem.textContent = "";
      }
    } catch (error) {
      if (!signal.aborted) showProblem(section, error.message);
    }
    if (!signal.aborted) setBusy(false, "");
  });
}

export function showProblem(section, message) {
  section.querySelector(".problem").textContent = message;
}
