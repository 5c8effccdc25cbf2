import { coloured, find } from "./elements.js";
import { call } from "./server.js";
import { showProblem } from "./work.js";

const [MARGIN, DOT_RADIUS, STEP_RADIUS] = [30, 5, 9];
const PLACED_CHARACTERS = 400; // a longer text is placed by its start
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_TRIES = 20_000; // for a free place, which cover the whole map

// Returns a function that plots a section's texts. It never fails, so it never costs a result.
export function startMap(model) {
  const [section, svg] = [find("#map"), find("svg")];
  const wanted = { walk: [], rewrite: [], write: [] }; // the first get their exact places
  let [styles, outlines, dots, asked] = [[], [], [], undefined];

  function draw() {
    const place = placing([...outlines.flat(), ...dots.map(({ at }) => at)]);
    const rings = styles.map((style, index) => coloured(ring(outlines[index].map(place), style), model.styles.indexOf(style)));
    const placed = movedApart(dots.map((dot) => ({ ...dot, at: place(dot.at) })));
    const lines = ["rewrite", "walk"].map((name) =>
      shape("polyline", { class: name, points: placed.filter((dot) => dot.name === name).map(({ at }) => at) }),
    );
    svg.replaceChildren(...rings, ...lines, ...placed.map(point));
    const caption = find("#map-text");
    if (!dots.some(({ text }) => text === caption.textContent)) caption.textContent = "";
  }

  section.hidden = false;
  section.classList.toggle("wide", !model.vectors);
  find("#walk-key").hidden = !model.vectors;
  new ResizeObserver(draw).observe(svg);
  return async (changed, texts) => {
    wanted[changed] = texts;
    const all = Object.entries(wanted).flatMap(([name, own]) =>
      own.map((text, index) => ({ name, text, number: name === "walk" ? `${index + 1}` : "" })),
    );
    if (JSON.stringify(asked) === JSON.stringify(all)) return;
    asked = all;
    try {
      const starts = all.map(({ text }) => [...text].slice(0, PLACED_CHARACTERS).join(""));
      const answer = await call("page/map", { texts: starts });
      if (asked !== all) return;
      ({ styles, outlines } = answer);
      dots = all.map((dot, index) => ({ ...dot, at: answer.points[index] }));
      showProblem(section, "");
    } catch (error) {
      if (asked !== all) return;
      [dots, asked] = [dots.filter(({ name }) => name !== changed), undefined];
      showProblem(section, `The map is not up to date. ${error.message}`);
    }
    draw();
  };
}

const size = () => [find("svg").clientWidth, find("svg").clientHeight];

// Each axis fills the map, in the screen's own pixels, so that text keeps its size on a phone.
function placing(points) {
  const scales = size().map((length, axis) => {
    const [low, high] = [Math.min, Math.max].map((extreme) => extreme(...points.map((point) => point[axis])));
    return (value) => length / 2 + ((length - 2 * MARGIN) * (value - (low + high) / 2)) / (high - low || 1);
  });
  return (point) => point.map((value, axis) => scales[axis](value));
}

// Each dot takes the first free place on a spiral from its own.
function movedApart(dots) {
  const [placed, lengths] = [[], size()];
  for (const dot of dots) {
    const radius = dot.number ? STEP_RADIUS : DOT_RADIUS;
    const isFree = (at) =>
      at.every((value, axis) => radius <= value && value <= lengths[axis] - radius) &&
      placed.every((other) => Math.hypot(at[0] - other.at[0], at[1] - other.at[1]) > radius + other.radius + 1);
    let at = dot.at;
    for (let turn = 1; !isFree(at) && turn < MOST_TRIES; turn++) {
      const [distance, angle] = [2 * Math.sqrt(turn), GOLDEN_ANGLE * turn];
      at = [dot.at[0] + distance * Math.cos(angle), dot.at[1] + distance * Math.sin(angle)];
    }
    placed.push({ ...dot, at, radius });
  }
  return placed;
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

function point({ at: [x, y], text, number, radius }) {
  const parts = [shape("title", {}, text), shape("circle", { cx: x, cy: y, r: radius })];
  const label = number ? [shape("text", { x, y: y + 4 }, number)] : [];
  const made = shape("g", { class: "point", tabindex: 0 }, ...parts, ...label);
  for (const event of ["pointerenter", "focus"]) {
    made.addEventListener(event, () => (find("#map-text").textContent = text));
  }
  return made;
}
