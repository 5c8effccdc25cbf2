import { coloured, find } from "./elements.js";
import { call } from "./server.js";
import { showProblem } from "./work.js";

const [HEIGHT, MARGIN] = [300, 36];
const PLACED_CHARACTERS = 400; // a longer text is placed by its start

// Returns a function that plots a section's texts. It never fails, so it never costs a result.
export function startMap({ styles }) {
  const [section, svg] = [find("#map"), find("svg")];
  const [plotted, latest] = [{ write: [], rewrite: [], walk: [] }, {}];
  let outlines = [];

  function draw() {
    const place = placing([...outlines.flat(), ...Object.values(plotted).flat().map(({ at }) => at)]);
    const rings = outlines.map((outline, index) => coloured(ring(outline.map(place), styles[index]), index));
    const lines = ["rewrite", "walk"].map((name) =>
      shape("polyline", { class: name, points: plotted[name].map(({ at }) => place(at)) }),
    );
    const points = Object.entries(plotted).flatMap(([name, dots]) =>
      dots.map(({ at, text }, index) => point(place(at), text, name === "walk" ? `${index + 1}` : "")),
    );
    svg.replaceChildren(...rings, ...lines, ...points);
    const caption = find("#map-text");
    if (!Object.values(plotted).flat().some(({ text }) => text === caption.textContent)) caption.textContent = "";
  }

  section.hidden = false;
  window.addEventListener("resize", draw);
  return async (name, texts) => {
    if (JSON.stringify(latest[name]) === JSON.stringify(texts)) return;
    latest[name] = texts;
    try {
      const starts = texts.map((text) => [...text].slice(0, PLACED_CHARACTERS).join(""));
      const answer = await call("page/map", { texts: starts });
      if (latest[name] !== texts) return;
      outlines = answer.outlines;
      plotted[name] = answer.points.map((at, index) => ({ at, text: texts[index] }));
      showProblem(section, "");
    } catch (error) {
      if (latest[name] !== texts) return;
      [plotted[name], latest[name]] = [[], undefined];
      showProblem(section, `The map is not up to date. ${error.message}`);
    }
    draw();
  };
}

// In the screen's own pixels, so that text keeps its size on a phone.
function placing(points) {
  const width = find("svg").clientWidth;
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((extreme) => extreme(...points.map((point) => point[axis]))),
  );
  const scale = Math.min(
    (width - 2 * MARGIN) / (right - left || 1),
    (HEIGHT - 2 * MARGIN) / (bottom - top || 1),
  );
  return ([x, y]) => [
    width / 2 + scale * (x - (left + right) / 2),
    HEIGHT / 2 + scale * (y - (top + bottom) / 2),
  ];
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(find("svg").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function ring(points, style) {
  const x = points.reduce((sum, point) => sum + point[0], 0) / points.length;
  const y = Math.min(...points.map((point) => point[1])) - 6;
  return shape("g", { class: "ring" }, shape("polygon", { points }), shape("text", { x, y }, style));
}

function point([x, y], text, number) {
  const parts = [shape("title", {}, text), shape("circle", { cx: x, cy: y, r: number ? 9 : 5 })];
  const label = number ? [shape("text", { x, y: y + 4 }, number)] : [];
  const made = shape("g", { class: "point", tabindex: 0 }, ...parts, ...label);
  for (const event of ["pointerenter", "focus"]) {
    made.addEventListener(event, () => (find("#map-text").textContent = text));
  }
  return made;
}
