// A section's request: a newer one replaces an older, and its state is shown under the form.

// `work` takes a signal that it is no longer wanted, and a function that shows its progress.
export function onSubmit(section, work) {
  const part = (selector) => section.querySelector(selector);
  let current = new AbortController();
  const say = (status) => {
    part(".status").textContent = status;
    part(".cancel").hidden = !status;
    section.ariaBusy = String(Boolean(status));
  };
  part(".cancel").addEventListener("click", () => {
    current.abort();
    say("");
  });
  part("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    current.abort();
    const { signal } = (current = new AbortController());
    showProblem(section, "");
    say("Working…");
    try {
      await work(signal, say);
    } catch (error) {
      if (!signal.aborted) showProblem(section, error.message);
    }
    if (!signal.aborted) say("");
  });
}

export function showProblem(section, message) {
  section.querySelector(".problem").textContent = message;
}
