// A step chart over time. The table of snapshots holds the same figures for whoever cannot see it.
import { fill, h, svg } from "../dom.js";
import { moment } from "../format.js";
import { card, muted, note } from "../parts.js";

const [width, height, left, right, top, bottom] = [520, 200, 58, 506, 14, 172];

/** Is a round distance between grid lines, so that at most four of them reach a value. */
function gridStep(value) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, value / 4)));
  return [1, 2, 5, 10].map((n) => n * magnitude).find((step) => step * 4 >= value);
}

/** Points are {time, value}, oldest first. `tick` writes a value for the axis, and `exact` for the pointer. */
export function chart(title, points, tick, exact) {
  if (!points.length) return card(title, note("The table's writers did not record this."));
  const highest = points.reduce((most, point) => Math.max(most, point.value), 1);
  const step = gridStep(highest), lines = Math.ceil(highest / step);
  const [first, last] = [points[0], points.at(-1)];
  const x = ({ time }) => (last.time > first.time ? left + (right - left) * (time - first.time) / (last.time - first.time) : right);
  const y = (value) => bottom - (bottom - top) * value / (step * lines);
  const line = `M${left} ${y(first.value)}${points.map((point) => `H${x(point).toFixed(1)}V${y(point.value).toFixed(1)}`).join("")}`;

  const reading = muted();
  const dot = svg("circle", { class: "dot", r: 4 });
  function mark(point) {
    fill(reading, h("strong", null, exact(point.value)), ` on ${moment(point.time)}`);
    dot.setAttribute("cx", x(point));
    dot.setAttribute("cy", y(point.value));
  }
  function onpointermove(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const distance = (point) => Math.abs(x(point) - (event.clientX - box.left) * width / box.width);
    mark(points.reduce((nearest, point) => (distance(point) <= distance(nearest) ? point : nearest)));
  }
  mark(last);
  const label = `${title}: from ${exact(first.value)} to ${exact(last.value)}`;
  return card(title, svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label, onpointermove, onpointerleave: () => mark(last) },
    Array.from({ length: lines + 1 }, (_, i) => [
      svg("path", { class: "rule", d: `M${left} ${y(i * step)}H${right}` }),
      svg("text", { x: left - 8, y: y(i * step) + 4, "text-anchor": "end" }, tick(i * step)),
    ]),
    svg("path", { class: "area", d: `${line}V${bottom}H${left}z` }), svg("path", { class: "series", d: line }), dot,
    svg("text", { x: left, y: height - 10 }, moment(first.time)),
    svg("text", { x: right, y: height - 10, "text-anchor": "end" }, moment(last.time))), reading);
}
