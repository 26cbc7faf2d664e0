import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

// Each is one stroked path on a grid of 16.
const paths = {
  metalake: "M8 2 2 5l6 3 6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  catalog: "M3 4a5 2 0 1 0 10 0A5 2 0 1 0 3 4v8a5 2 0 0 0 10 0V4M3 8a5 2 0 0 0 10 0",
  namespace: "M2 3.5h4l1.5 2H14v7.5H2z",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  view: "M1.5 8Q8 -1 14.5 8Q8 17 1.5 8" + ring(8, 8, 1.8),
  fileset: "M5.5 2H10l3 3v7H5.5zM10 2v3h3M3 5v9.5h7.5",
  topic: "M2 3h12v8H8l-3 3v-3H2zM5 6h6M5 8.2h3",
  model: "M8 1.5 2.5 4.5v7l5.5 3 5.5-3v-7zM2.5 4.5 8 7.5l5.5-3M8 7.5v7",
  branch: ring(4.5, 3, 1.5) + ring(4.5, 13, 1.5) + ring(11.5, 4.5, 1.5) + "M4.5 4.5v7M11.5 6c0 3.5-7 1.5-7 5",
  merge: ring(4.5, 3, 1.5) + ring(4.5, 13, 1.5) + ring(12, 9, 1.5) + "M4.5 4.5v7M4.5 4.5c0 3 3 4.5 6 4.5",
  tag: "M2 2h5.5L14 8.5 8.5 14 2 7.5zM5 5h.01",
  commit: ring(8, 8, 2.5) + "M1.5 8h4M10.5 8h4",
  dropped: "M2.5 4h11M6 4V2h4v2M4 4l.5 10h7L12 4M6.7 7v4M9.3 7v4",
  cluster: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.01M4.5 11.25h.01",
  search: ring(7, 7, 4.5) + "M10.5 10.5 14 14",
  theme: ring(8, 8, 6) + "M8 2v12M8 5l5 0M8 8h6M8 11h5",
  person: ring(8, 5, 2.7) + "M2.5 14a5.5 4.5 0 0 1 11 0",
  down: "m4.5 6.5 3.5 3.5 3.5-3.5",
  arrow: "M3 8h10M9.5 4.5 13 8l-3.5 3.5",
  check: "m3 8.5 3.5 3.5L13 4.5",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01",
};

export const icon = (name) => svg("svg", { class: `icon ${name}-icon`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
