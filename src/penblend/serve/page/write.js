import { coloured, counted, element, find, ignoreScrolling, row, showRows } from "./elements.js";
import { sentenceRow, startKept } from "./kept.js";
import { remembered } from "./memory.js";
import { call } from "./server.js";
import { onSubmit } from "./work.js";

const AT_ONCE = 5;

export function startWriting(model, plot) {
  const section = find("#write");
  const sliders = addStyles(model);
  const state = remembered(model.fingerprint, section, { samples: [], removed: [] });
  const list = section.querySelector(".answer");
  const kept = startKept(state, showKept);

  function showKept(texts) {
    for (const { firstChild, lastChild } of list.children) {
      const isKept = texts.includes(firstChild.textContent);
      if (lastChild.disabled !== isKept) Object.assign(lastChild, { disabled: isKept, textContent: isKept ? "Kept" : "Keep" });
    }
    find("#keep-all").hidden = !state.samples.length;
    find("#keep-all").disabled = state.samples.every((text) => texts.includes(text));
  }

  function show() {
    showRows(list, state.samples, (text) => sentenceRow(text, "Keep", () => kept.add([text])));
    showKept(kept.texts());
    plot("write", state.samples);
  }

  onSubmit(section, model, async (signal, say) => {
    const { count, ...wish } = request(model, sliders);
    const samples = new Set();
    say(`Writing ${counted(count, "sentence")}…`);
    while (samples.size < count) {
      const before = samples.size;
      const answer = await call("generate", { ...wish, n: Math.min(count - before, AT_ONCE) }, signal);
      for (const { text } of answer.samples) samples.add(text);
      if (samples.size === before) break;
      state.samples = [...samples];
      show();
      say(`Writing: ${samples.size} of ${count}`, samples.size / count);
    }
    if (samples.size < count) throw new Error(`The model found only ${samples.size} new sentences.`);
  });

  find("#brief").hidden = !model.briefs;
  find("#start").maxLength = find("#about").maxLength = model.longestBrief;
  find("#keep-all").addEventListener("click", () => kept.add(state.samples));
  section.hidden = false;
  showShares(sliders);
  show();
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
