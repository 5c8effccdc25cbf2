// Typed text and results outlive a reload or Back. They are forgotten when the tab closes.
const FORM = 2; // of what is saved, since a tab may stay open through an upgrade

// A browser that is set to store nothing refuses even to give its `storage`.
export function recalled(storage, key) {
  try {
    return JSON.parse(storage().getItem(key));
  } catch {
    return null;
  }
}

// `model` tells one model's results from another's. Returns `state`, with what was saved of it.
export function remembered(model, section, state) {
  const key = `${FORM} ${model} ${section.id}`;
  const fields = [...section.querySelectorAll("form :is(input:not([type=file]), select, #source, #glossary)")];
  const saved = recalled(() => sessionStorage, key);
  for (const field of fields) field.value = saved?.values[field.id] ?? field.value;
  const save = () => {
    const values = Object.fromEntries(fields.map((field) => [field.id, field.value]));
    try {
      sessionStorage.removeItem(key); // or, if this is too large, older work would come back
      sessionStorage.setItem(key, JSON.stringify({ values, state }));
      return true;
    } catch {
      return false;
    }
  };
  // Where the work is too large to keep, the browser asks before it leaves the page.
  window.addEventListener("beforeunload", (event) => save() || event.preventDefault());
  window.addEventListener("pagehide", save);
  document.addEventListener("visibilitychange", save);
  return Object.assign(state, saved?.state);
}
