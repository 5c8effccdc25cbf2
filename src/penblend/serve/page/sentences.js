// One sentence of the editor. `choices` are its rewrites, and `chosen` is the place of one, or -1.
import { element } from "./elements.js";

const TAGS = { kept: "span", removed: "del", added: "ins" };

export const answered = (sentence) => "choices" in sentence;

export const spelled = (sentence) => (sentence.choices?.[sentence.chosen ?? 0] ?? sentence).source;

export function sentenceItem(sentence, onChoice) {
  if (!sentence.choices.length) {
    const why = element("span", { className: "note" }, `Left as it is: ${sentence.reason}.`);
    return element("li", { dir: "auto" }, sentence.prose, why);
  }
  const option = (place, ...label) => {
    const checked = place === (sentence.chosen ?? 0);
    const input = element("input", { type: "radio", name: `sentence-${sentence.place}`, checked });
    input.addEventListener("change", () => {
      sentence.chosen = place;
      onChoice();
    });
    return element("label", { dir: "auto" }, input, element("span", {}, ...label));
  };
  const rewrites = sentence.choices.map(({ edits }, place) =>
    option(place, ...edits.map(([kind, text]) => element(TAGS[kind], {}, text))),
  );
  const original = option(-1, element("span", { className: "note" }, "Keep the original"));
  const group = element("div", { role: "radiogroup", ariaLabel: sentence.prose }, ...rewrites, original);
  return element("li", {}, group);
}
