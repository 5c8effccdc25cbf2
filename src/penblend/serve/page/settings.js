// The editor's settings: a style or proofreading, the strength, an instruction, terms to keep, a glossary and controls.
import { element, find, ignoreScrolling, row } from "./elements.js";

const CONTROLS = {
  length: ["Length", "0.8 is a fifth shorter"],
  new: ["New words", "0.2 is a fifth of them"],
};
const UNNAMED_SIDES = new Map([
  ["source", "source: like the originals in your pairs"],
  ["target", "target: like the rewrites in your pairs"],
]);

export function startSettings(model) {
  const label = (style) => (model.paired && UNNAMED_SIDES.get(style)) || style;
  const options = model.styles.map((style) => new Option(label(style), style));
  find(model.bare ? "#descriptions" : "#to").append(...options);
  find("#to").selectedIndex = find("#to").length - 1;
  const proofreading = new Option("correct English: only proofread", " "); // no style's name is blank
  if (model.chats) find("#to").append(new Option("a style that I describe", ""), proofreading);
  find("#also").maxLength = find("#description").maxLength = model.longestBrief;
  const isDescribed = () => !find("#to").value;
  ignoreScrolling(find("#strength"));
  const controls = addControls(model);

  function show() {
    find("#strength + output").value = find("#strength").valueAsNumber.toFixed(1);
    const isBackward = find("#to").selectedIndex === 0;
    const isNamed = !isDescribed() && !proofreading.selected;
    for (const { field, isAttribute } of controls) field.disabled = !isNamed || (isAttribute && isBackward);
    find("#also").parentNode.hidden = !model.chats || proofreading.selected;
    find("#strength").parentNode.hidden = proofreading.selected;
    find("#description").parentNode.hidden = !isDescribed();
  }

  function check() {
    for (const { label, field } of controls) {
      if (!field.checkValidity()) throw new Error(`${label} goes from ${field.min} to ${field.max}.`);
    }
  }

  function read() {
    const wanted = {};
    for (const { name, field, isAttribute } of controls) {
      if (field.value && !field.disabled) wanted[name] = isAttribute ? field.value : field.valueAsNumber;
    }
    const settings = {
      to: find("#to").value || find("#description").value.trim(),
      described: isDescribed(),
      strength: find("#strength").valueAsNumber,
      also: find("#also").value.trim(),
      keep: find("#keep").value.split(","),
      glossary: find("#glossary").value.trimEnd(),
      controls: wanted,
    };
    return proofreading.selected ? { ...settings, to: "", strength: 1, also: "", proofread: true } : settings;
  }

  return { show, check, read };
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
