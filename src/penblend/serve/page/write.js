import { button, coloured, element, find, ignoreScrolling, row } from "./elements.js";
import { offer, TYPED } from "./files.js";
import { remembered } from "./memory.js";
import { call } from "./server.js";
import { onSubmit } from "./work.js";

const AT_ONCE = 5;

export function startWriting(model, plot) {
  const section = find("#write");
  const sliders = addStyles(model);
  const state = remembered(model.fingerprint, section, { samples: [], kept: [] });

  function item(text, label, change) {
    const action = button(label, () => {
      state.kept = change(state.kept.filter((other) => other !== text));
      show();
    });
    return element("li", {}, element("span", { dir: "auto" }, text), action);
  }

  function show() {
    const fresh = state.samples.filter((text) => !state.kept.includes(text));
    const keeping = fresh.map((text) => item(text, "Keep", (others) => [...others, text]));
    section.querySelector(".answer").replaceChildren(...keeping);
    find("#kept ul").replaceChildren(...state.kept.map((text) => item(text, "Remove", (rest) => rest)));
    find("#kept").hidden = !state.kept.length;
  }

  onSubmit(section, async (signal, say) => {
    const { count, ...wish } = request(model, sliders);
    const samples = new Set();
    while (samples.size < count) {
      const before = samples.size;
      const answer = await call("generate", { ...wish, n: Math.min(count - before, AT_ONCE) }, signal);
      for (const { text } of answer.samples) samples.add(text);
      if (samples.size === before) break;
      state.samples = [...samples];
      show();
      say(`Writing: ${samples.size} of ${count}`);
    }
    plot("write", state.samples);
    if (samples.size < count) throw new Error(`The model found only ${samples.size} new sentences.`);
  });

  find("#brief").hidden = !model.briefs;
  find("#start").maxLength = find("#about").maxLength = model.longestBrief;
  offer(section, "kept", () => ({ text: `${state.kept.join("\n")}\n`, origin: TYPED }));
  section.hidden = false;
  showShares(sliders);
  show();
  plot("write", state.samples);
}

function addStyles({ styles, blends }) {
  const blend = Object.assign(new Option("a blend", ""), { hidden: true });
  find("#style").append(...styles.map((style) => new Option(style, style)), blend);
  const sliders = styles.map((style, index) => {
    const value = index ? 0 : 100;
    const slider = element("input", { id: `share-${index}`, type: "range", step: 5, value });
    find("#shares").append(coloured(row(style, slider, element("output")), index));
    ignoreScrolling(slider);
    return slider;
  });
  find("#shares").hidden = !blends;
  find("#shares").addEventListener("input", () => showShares(sliders));
  find("#style").addEventListener("change", ({ target }) => {
    sliders.forEach((slider, index) => (slider.value = index === target.selectedIndex ? 100 : 0));
    showShares(sliders);
  });
  return sliders;
}

function showShares(sliders) {
  const total = sliders.reduce((sum, slider) => sum + slider.valueAsNumber, 0) || 1;
  for (const slider of sliders) {
    slider.nextSibling.value = `${Math.round((100 * slider.valueAsNumber) / total)}%`;
  }
  const only = sliders.findIndex((slider) => slider.valueAsNumber === total);
  find("#style").selectedIndex = only < 0 ? sliders.length : only;
}

function request({ styles }, sliders) {
  const count = find("#count");
  if (!count.value || !count.checkValidity()) {
    throw new Error(`Ask for ${count.min} to ${count.max} sentences.`);
  }
  if (!sliders.some((slider) => slider.valueAsNumber)) throw new Error("Give some style a share.");
  return {
    count: count.valueAsNumber,
    blend: Object.fromEntries(styles.map((style, index) => [style, sliders[index].valueAsNumber])),
    start: find("#start").value,
    about: find("#about").value,
  };
}
