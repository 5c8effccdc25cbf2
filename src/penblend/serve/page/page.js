// Text reaches the page only as text nodes, never as markup.
const SAMPLES = 5;
const MAP = { width: 480, height: 300, margin: 24 };
const find = (selector) => document.querySelector(selector);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(find("svg").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function coloured(node, index) {
  const hue = 255 + 137.5 * index;
  node.style.setProperty("--colour", `light-dark(oklch(0.5 0.15 ${hue}), oklch(0.78 0.12 ${hue}))`);
  return node;
}

async function call(route, body) {
  const headers = { "Content-Type": "application/json" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(route, options).catch(() => {
    throw new Error("The server does not answer. Is penblend serve still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const [{ styles, paired }, can] = await Promise.all([call("styles"), call("page/abilities")]);
const plotted = { write: [], rewrite: [], walk: [] };
let outlines = [];

function drawMap() {
  const all = [...outlines, ...Object.values(plotted)].flat();
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((extreme) => extreme(...all.map((point) => point[axis]))),
  );
  const scale = Math.min(
    (MAP.width - 2 * MAP.margin) / (right - left || 1),
    (MAP.height - 2 * MAP.margin) / (bottom - top || 1),
  );
  const place = ([x, y]) => [
    MAP.width / 2 + scale * (x - (left + right) / 2),
    MAP.height / 2 + scale * (y - (top + bottom) / 2),
  ];
  const rings = outlines.map((outline, index) => {
    const points = outline.map(place);
    const x = points.reduce((sum, point) => sum + point[0], 0) / points.length;
    const y = Math.min(...points.map((point) => point[1])) - 6;
    const parts = [shape("polygon", { points }), shape("text", { x, y }, styles[index])];
    return coloured(shape("g", {}, ...parts), index);
  });
  const lines = ["rewrite", "walk"].map((name) =>
    shape("polyline", { class: name, points: plotted[name].map(place) }),
  );
  const dots = [...plotted.write, ...plotted.rewrite.slice(1)]
    .map(place)
    .map(([cx, cy]) => shape("circle", { cx, cy, r: 3.5 }));
  find("svg").replaceChildren(...rings, ...lines, ...dots);
}

// `ask` gives the lines to show and the texts to plot. Only the latest request is shown.
function connect(name, ask) {
  const section = find(`#${name}`);
  let latest = 0;
  section.querySelector("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    const mine = ++latest;
    let [lines, points, problem] = [[], [], ""];
    section.ariaBusy = "true";
    try {
      const answer = await ask();
      if (can.vectors) ({ outlines, points } = await call("page/map", { texts: answer.texts }));
      lines = answer.lines;
    } catch (error) {
      problem = error.message;
    }
    if (mine !== latest) return;
    const items = lines.map((parts) => element("li", { dir: "auto" }, ...parts));
    section.querySelector(".answer").replaceChildren(...items);
    section.querySelector(".problem").textContent = problem;
    section.ariaBusy = "false";
    plotted[name] = points;
    if (can.vectors) drawMap();
  });
}

const sliders = styles.map((style, index) => {
  const id = `weight-${index}`;
  const slider = element("input", { id, type: "range", step: 5, value: index ? 0 : 100 });
  const row = [element("label", { htmlFor: id }, style), slider, element("output")];
  find("#weights").append(coloured(element("div", { className: "row" }, ...row), index));
  return slider;
});

function showShares() {
  const total = sliders.reduce((sum, slider) => sum + slider.valueAsNumber, 0) || 1;
  for (const slider of sliders) {
    slider.nextSibling.value = `${Math.round((100 * slider.valueAsNumber) / total)}%`;
  }
}

connect("write", async () => {
  const blend = Object.fromEntries(styles.map((style, k) => [style, sliders[k].valueAsNumber]));
  const texts = (await call("generate", { n: SAMPLES, blend })).samples.map(({ text }) => text);
  if (!texts.length) throw new Error("No sample passed the filters. Try again.");
  return { texts, lines: texts.map((text) => [text]) };
});

connect("rewrite", async () => {
  const { results } = await call("rewrite", {
    texts: [find("#source").value],
    to: find("#to").value,
    strength: find("#strength").valueAsNumber,
  });
  const { source, text, status, reason, edits } = results[0];
  const tags = { kept: "span", removed: "del", added: "ins" };
  const marked = edits.map((edit) => element(tags[edit.kind], {}, edit.text));
  const why = reason && [element("span", { className: "note" }, `Unchanged: ${reason}.`)];
  const lines = status === "rewritten" ? [marked, [text]] : [[text, ...why]];
  return { texts: [source, text], lines };
});

connect("walk", async () => {
  const { texts } = await call("page/walk", { texts: [find("#first").value, find("#last").value] });
  return { texts, lines: texts.map((text) => [text]) };
});

const submit = (name) => find(`#${name} form`).requestSubmit();
const rewriteAgain = () => find("#source").value && submit("rewrite");

find("#to").append(...styles.map((style) => new Option(style, style)));
find("#to").selectedIndex = paired ? 1 : styles.length - 1;
find("#weights").addEventListener("input", showShares);
find("#weights").addEventListener("change", () => submit("write"));
find("#to").addEventListener("change", rewriteAgain);
find("#strength").addEventListener("change", rewriteAgain);
find("#strength").addEventListener("input", ({ target }) => {
  target.nextElementSibling.value = target.valueAsNumber.toFixed(1);
});
find("#source").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit("rewrite");
});
showShares();
find("#write").hidden = !can.writes;
find("#rewrite").hidden = !can.rewrites;
find("#walk").hidden = find("#map").hidden = !can.vectors;
if (can.writes) submit("write");
