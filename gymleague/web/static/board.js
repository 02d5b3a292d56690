// Draws a board of square or hexagonal cells as SVG. A cell is 100 units wide.

const HEX_RADIUS = 100 / Math.sqrt(3);
const [AXIS_PIXELS, HINT_PIXELS] = [12, 10]; // the smallest text on the screen
const MAX_HINT_SIZE = 30; // in units: a longer number would not fit its disc
const MAX_LABEL = 6; // characters on a piece
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const EMPTY = -1; // Any other negative owner is nobody.

export const seatClass = (seat) => (seat < 0 ? "nobody" : `seat${seat % 4}`);

export function signed(value) {
  const size = Math.abs(value);
  const digits = size >= 100 ? 0 : size >= 10 ? 1 : 2;
  const text = size > 0 && size < 0.001 ? size.toExponential(0) : size.toFixed(digits);
  return (value < 0 ? "−" : "+") + text;
}

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  parent?.append(node);
  return node;
}

// Corners are numbered clockwise from the top.
function corner([x, y], index, radius = HEX_RADIUS) {
  const angle = (index * Math.PI) / 3;
  return `${x + radius * Math.sin(angle)},${y - radius * Math.cos(angle)}`;
}

function drawEdges(svg, centre, rows, columns) {
  const along = (count, cell, corners) =>
    Array.from({ length: count }, (_, i) => corners.map((k) => corner(cell(i), k))).flat().join(" ");
  const edges = [
    [0, along(columns, (i) => centre(0, i), [5, 0, 1])],
    [0, along(columns, (i) => centre(rows - 1, i), [4, 3, 2])],
    [1, along(rows, (i) => centre(i, 0), [5, 4, 3])],
    [1, along(rows, (i) => centre(i, columns - 1), [0, 1, 2])],
  ];
  for (const [seat, points] of edges) add(svg, "polyline", { points, class: `edge ${seatClass(seat)}` });
}

// Returns font sizes that stay legible when the board is drawn in `width` by `height` pixels.
function fit(across, down, [width, height]) {
  const scale = Math.min(width / (across + 90), height / (down + 90));
  const axis = Math.max(20, Math.ceil(AXIS_PIXELS / scale));
  const hint = Math.max(22, Math.ceil(HINT_PIXELS / scale));
  return { axis, hint: hint <= MAX_HINT_SIZE ? hint : 0, every: Math.ceil(axis / 75) };
}

// Returns the move nearest to `from` in a direction, preferring those that are in line with it.
function nextTarget(from, targets, [down, right]) {
  const costs = targets.map(({ row, column }) => {
    const [rows, columns] = [row - from.row, column - from.column];
    const ahead = rows * down + columns * right;
    return ahead > 0 ? ahead + 3 * Math.abs(rows * right + columns * down) : Infinity;
  });
  const least = Math.min(...costs);
  return least < Infinity ? targets[costs.indexOf(least)] : from;
}

// Marks the `moves`, and makes them clickable unless `play` is null. A move's `path` is its cell, or a
// piece and then its destination. `choose(moves)` offers those that the clicks do not tell apart.
function offerMoves(places, moves, { play, choose, hintSize }, picked = null) {
  const again = (at) => {
    offerMoves(places, moves, { play, choose, hintSize }, at);
    choose(moves.filter(({ path }) => path.length === 1 && path[0] === at));
  };
  const starting = (at) => moves.filter(({ path, area }) => (path.length > 1 ? path[0] === at : area.includes(at)));
  const ending = (at) => moves.filter(({ path }) => path[0] === picked && path[1] === at);
  const stops = [];
  for (const place of places) {
    const { cell, at, x, y } = place;
    const [arrives, here] = ending(at).length ? [true, ending(at)] : [false, starting(at)];
    const piece = !arrives && here.some(({ path }) => path.length > 1);
    const target = arrives || (picked === null && here.some(({ path }) => path[0] === at));
    const best = here.reduce((one, other) => (other.score > one.score ? other : one), here[0]);
    const marks = { target, picked: at === picked, legal: play && best, best: target && best.best };
    for (const [name, on] of Object.entries(marks)) cell.classList.toggle(name, Boolean(on));
    cell.querySelector(".worth")?.remove();
    if (target && best.hint && hintSize && place.owner === EMPTY) add(cell, "text", { class: "worth", x, y, "font-size": hintSize }, best.hint);
    if (!play) continue;
    const press = () => {
      if (piece || !best) again(piece && at !== picked ? at : null);
      else if (here.length === 1) play(best.action);
      else choose(here, true);
    };
    const aim = (on) => best && !piece && places.find((one) => one.at === best.path.at(-1)).cell.classList.toggle("aimed", on);
    Object.assign(cell, { onclick: press, onpointerenter: () => aim(true), onpointerleave: () => aim(false) });
    cell.classList.remove("aimed");
    if (!target && at !== picked) {
      for (const name of ["tabindex", "role", "aria-label"]) cell.removeAttribute(name);
      continue;
    }
    stops.push(place);
    cell.setAttribute("tabindex", 0);
    cell.setAttribute("role", "button");
    cell.setAttribute("aria-label", `${piece || here.length > 1 ? place.name : best.label} ${best.hint}`.trim());
    cell.onkeydown = (event) => {
      if (["Enter", " "].includes(event.key)) press();
      else if (event.key in ARROWS) nextTarget(place, stops, ARROWS[event.key]).cell.focus();
      else if (event.key === "Escape" && picked !== null) {
        places.find((one) => one.at === picked).cell.focus();
        again(null);
      } else return;
      event.preventDefault();
    };
  }
}

// `room` is the width and height that the board may take, in pixels.
// The class "terse" says that the cells are too small for the moves' hints.
export function drawBoard(board, { moves = [], mover = 0, play, choose, room }) {
  const hex = board.cell === "hex";
  const [rows, columns] = [board.owners.length, board.owners[0].length];
  const centre = (row, column) =>
    hex ? [100 * column + 50 * row + 50, 1.5 * HEX_RADIUS * row + 50] : [100 * column + 50, 100 * row + 50];
  const [width, height] = centre(rows - 1, columns - 1).map((at) => at + 50);
  const sizes = fit(width, height, room);
  const margin = 20 + 1.4 * sizes.axis;
  const viewBox = `${-margin} ${-margin} ${width + margin + 20} ${height + margin + 20}`;
  const svg = add(null, "svg", { viewBox, class: `${board.cell} ${sizes.hint ? "" : "terse"}` });
  if (!hex) add(svg, "rect", { class: "frame", x: -10, y: -10, width: width + 20, height: height + 20, rx: 22 });
  if (board.edges) drawEdges(svg, centre, rows, columns);
  const label = (x, y, text) => add(svg, "text", { class: "axis", x, y, "font-size": sizes.axis }, text);
  const away = 15 + 0.7 * sizes.axis;
  for (let column = 0; column < columns; column += sizes.every) label(centre(0, column)[0], -away, board.columns[column]);
  for (let row = 0; row < rows; row += sizes.every) label(centre(row, 0)[0] - 50 - away, centre(row, 0)[1], board.rows[row]);

  // Tab follows the order of the cells, so where a move is a column they go column by column.
  const places = board.owners.flatMap((owners, row) => owners.map((owner, column) => ({ row, column, owner })));
  if (moves.some(({ area }) => area.length > 1 && area[1] - area[0] === columns)) places.sort((one, other) => one.column - other.column);
  for (const place of places) {
    const { row, column, owner } = place;
    const [[x, y], at, name] = [centre(row, column), row * columns + column, board.columns[column] + board.rows[row]];
    const cell = add(svg, "g", { class: `cell ${seatClass(owner === EMPTY ? mover : owner)}` });
    Object.assign(cell.dataset, place, { name });
    Object.assign(place, { cell, x, y, at, name });
    cell.classList.toggle("owned", owner !== EMPTY);
    cell.classList.toggle("last", board.last.includes(at));
    const hexagon = [0, 1, 2, 3, 4, 5].map((index) => corner([x, y], index)).join(" ");
    if (hex) add(cell, "polygon", { class: "tile", points: hexagon });
    else add(cell, "rect", { class: "tile", x: x - 50, y: y - 50, width: 100, height: 100, rx: 12 });
    add(cell, "circle", { class: "disc", cx: x, cy: y, r: hex ? 38 : 40 });
    const text = [...(board.labels[at] ?? "")].slice(0, MAX_LABEL);
    if (text.length) add(cell, "text", { class: "piece", x, y, "font-size": Math.min(58, 110 / text.length) }, text.join(""));
    if (board.marked.includes(at)) add(cell, "circle", { class: "winning", cx: x, cy: y, r: 16 });
  }
  offerMoves(places, moves, { play, choose, hintSize: sizes.hint });
  return svg;
}
