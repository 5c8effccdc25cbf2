import { element, find, growToFit, ignoreScrolling, row } from "./elements.js";
import { offer, opened, TYPED } from "./files.js";
import { remembered } from "./memory.js";
import { answered, sentenceItem, spelled } from "./sentences.js";
import { streamed } from "./server.js";
import { onSubmit, showProblem } from "./work.js";

const CONTROLS = {
  length: ["Length", "0.8 is a fifth shorter"],
  new: ["New words", "0.2 is a fifth of them"],
};

export function startRewriting(model, plot) {
  const [section, source, result] = ["#rewrite", "#source", "#result"].map(find);
  find("#to").append(...model.styles.map((style) => new Option(style, style)));
  find("#to").selectedIndex = model.styles.length - 1;
  const controls = addControls(model);
  // `origin` is that of the text in the box, and `resultOrigin` that of the sentences.
  const first = { sentences: [], origin: TYPED, resultOrigin: TYPED };
  const state = remembered(model.fingerprint, section, first);

  function showSettings() {
    growToFit(source);
    if (!source.value) state.origin = TYPED;
    find("#file-name").textContent = state.origin.name === TYPED.name ? "" : state.origin.name;
    find("#strength + output").value = find("#strength").valueAsNumber.toFixed(1);
    const isBackward = find("#to").selectedIndex === 0;
    for (const { field, isAttribute } of controls) field.disabled = isAttribute && isBackward;
  }

  function showResult() {
    result.value = state.sentences.map(spelled).join("");
    growToFit(result);
    for (const action of section.querySelectorAll(".copy, .download")) action.disabled = !result.value;
  }

  function addItems(sentences) {
    const items = sentences.filter(answered).map((sentence) => sentenceItem(sentence, showResult));
    section.querySelector(".answer").append(...items);
    showResult();
  }

  function plotFirst() {
    const sentence = state.sentences.find(({ choices }) => choices?.length);
    plot("rewrite", sentence ? [sentence.prose, sentence.choices[0].prose] : []);
  }

  onSubmit(section, async (signal, say) => {
    const origin = state.origin;
    let sentences;
    for await (const changes of streamed("page/rewrite", request(model, origin, controls), signal)) {
      if (!sentences) {
        sentences = changes;
        if (!sentences.some(({ prose }) => prose)) throw new Error("There is no sentence to rewrite.");
        continue;
      }
      if (state.sentences !== sentences) section.querySelector(".answer").replaceChildren();
      Object.assign(state, { sentences, resultOrigin: origin });
      addItems(changes.map((change) => Object.assign(sentences[change.place], change)));
      const [done, all] = [answered, ({ prose }) => prose].map((has) => sentences.filter(has).length);
      say(`Rewriting: ${done} of ${all} sentences`);
    }
    plotFirst();
  });

  find("#file").accept = model.suffixes.join();
  find("#open").addEventListener("click", () => find("#file").click());
  find("#file").addEventListener("change", async ({ target }) => {
    try {
      ({ text: source.value, origin: state.origin } = await opened(target.files[0], model.suffixes));
      showProblem(section, "");
    } catch (error) {
      showProblem(section, error.message);
    }
    target.value = "";
    showSettings();
  });
  source.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) source.form.requestSubmit();
  });
  source.form.addEventListener("input", showSettings);
  window.addEventListener("resize", () => [source, result].forEach(growToFit));
  offer(section, "rewritten", () => ({ text: result.value, origin: state.resultOrigin }));
  ignoreScrolling(find("#strength"));
  section.hidden = false;
  showSettings();
  addItems(state.sentences);
  plotFirst();
}

function addControls(model) {
  const attributes = Object.entries(model.attributes).map(([name, values], index) => {
    const options = [new Option("the usual", ""), ...values.map((value) => new Option(value, value))];
    const field = element("select", { id: `attribute-${index}` }, ...options);
    return { name, label: name, field, isAttribute: true };
  });
  const measured = Object.entries(model.controls).map(([name, [min, max]]) => {
    const [label, placeholder] = CONTROLS[name];
    const field = element("input", { id: name, type: "number", min, max, step: "any", placeholder });
    return { name, label, field, isAttribute: false };
  });
  const controls = [...attributes, ...measured];
  find("#options").append(...controls.map(({ label, field }) => row(label, field)));
  return controls;
}

function request(model, origin, controls) {
  const text = find("#source").value;
  if ([...text].length > model.longestText) {
    const most = model.longestText.toLocaleString("en");
    throw new Error(`This page takes ${most} characters at a time. For more, use penblend rewrite -i.`);
  }
  const wanted = {};
  for (const { name, label, field, isAttribute } of controls) {
    if (!field.checkValidity()) throw new Error(`${label} goes from ${field.min} to ${field.max}.`);
    if (field.value && !field.disabled) wanted[name] = isAttribute ? field.value : field.valueAsNumber;
  }
  return {
    text,
    suffix: origin.suffix,
    to: find("#to").value,
    strength: find("#strength").valueAsNumber,
    keep: find("#keep").value.split(","),
    controls: wanted,
  };
}
