// Draws a board of square or hexagonal cells as SVG. A cell is 100 units wide.

const HEX_RADIUS = 100 / Math.sqrt(3);
const [AXIS_PIXELS, HINT_PIXELS] = [12, 10]; // the smallest text on the screen
const MAX_HINT_SIZE = 30; // in units: a longer number would not fit its disc
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export const seatClass = (seat) => `seat${seat % 4}`;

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

const letters = (column) =>
  (column >= 26 ? letters(Math.floor(column / 26) - 1) : "") + String.fromCharCode(97 + (column % 26));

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

// `moves` are those to mark, `before` the owners one step ago, and `play(action)` is null
// unless it is the person's turn. `room` is the width and height that it may take, in pixels.
// The class "terse" says that the cells are too small for the moves' hints.
export function drawBoard(board, { moves, mover, before, play, room }) {
  const hex = board.cell === "hex";
  const [rows, columns] = [board.owners.length, board.owners[0].length];
  const centre = (row, column) =>
    hex ? [100 * column + 50 * row + 50, 1.5 * HEX_RADIUS * row + 50] : [100 * column + 50, 100 * row + 50];
  const [width, height] = centre(rows - 1, columns - 1).map((at) => at + 50);
  const sizes = fit(width, height, room ?? [Math.min(innerWidth - 50, 700), 0.68 * innerHeight]);
  const margin = 20 + 1.4 * sizes.axis;
  const viewBox = `${-margin} ${-margin} ${width + margin + 20} ${height + margin + 20}`;
  const svg = add(null, "svg", { viewBox, class: `${board.cell} ${sizes.hint ? "" : "terse"}` });
  if (!hex) add(svg, "rect", { class: "frame", x: -10, y: -10, width: width + 20, height: height + 20, rx: 22 });
  if (board.edges) drawEdges(svg, centre, rows, columns);
  const label = (x, y, text) => add(svg, "text", { class: "axis", x, y, "font-size": sizes.axis }, text);
  const away = 15 + 0.7 * sizes.axis;
  for (let column = 0; column < columns; column += sizes.every) label(centre(0, column)[0], -away, letters(column));
  for (let row = 0; row < rows; row += sizes.every) label(centre(row, 0)[0] - 50 - away, centre(row, 0)[1], row + 1);

  // Tab follows the order of the cells, so where a move is a column they go column by column.
  const places = board.owners.flatMap((owners, row) => owners.map((owner, column) => ({ row, column, owner })));
  const byColumn = rows > 1 && board.actions.every((actions) => `${actions}` === `${board.actions[0]}`);
  if (byColumn) places.sort((one, other) => one.column - other.column);

  // Where several cells mean one action, as in a column, its mark goes on the last empty one.
  const targets = new Map();
  const marked = new Set(board.marked?.map(String));
  for (const place of places) {
    const { row, column, owner } = place;
    const [x, y] = centre(row, column);
    const cell = add(svg, "g", { class: `cell ${seatClass(owner < 0 ? mover : owner)}` });
    Object.assign(cell.dataset, place);
    Object.assign(place, { cell, x, y, action: board.actions[row][column] });
    cell.classList.toggle("owned", owner >= 0);
    cell.classList.toggle("fresh", owner >= 0 && before?.[row][column] < 0);
    const hexagon = [0, 1, 2, 3, 4, 5].map((index) => corner([x, y], index)).join(" ");
    if (hex) add(cell, "polygon", { class: "tile", points: hexagon });
    else add(cell, "rect", { class: "tile", x: x - 50, y: y - 50, width: 100, height: 100, rx: 12 });
    add(cell, "circle", { class: "disc", cx: x, cy: y, r: hex ? 38 : 42 });
    if (marked.has(`${row},${column}`)) add(cell, "circle", { class: "winning", cx: x, cy: y, r: 16 });
    if (owner < 0 || !targets.has(place.action)) targets.set(place.action, place);
  }

  const offered = moves.filter(({ action }) => targets.has(action));
  const stops = offered.map(({ action }) => targets.get(action));
  for (const move of offered) {
    const place = targets.get(move.action);
    const { cell: target, x, y } = place;
    target.classList.add("target");
    target.classList.toggle("best", move.best);
    if (move.hint && sizes.hint) add(target, "text", { class: "worth", x, y, "font-size": sizes.hint }, move.hint);
    if (!play) continue;
    target.setAttribute("tabindex", 0);
    target.setAttribute("role", "button");
    target.setAttribute("aria-label", `${move.label} ${move.hint}`.trim());
    target.onkeydown = (event) => {
      if (["Enter", " "].includes(event.key)) play(move.action);
      else if (event.key in ARROWS) nextTarget(place, stops, ARROWS[event.key]).cell.focus();
      else return;
      event.preventDefault();
    };
    for (const { cell } of places.filter(({ action }) => action === move.action)) {
      cell.classList.add("legal");
      cell.onclick = () => play(move.action);
      cell.onpointerenter = () => target.classList.add("aimed");
      cell.onpointerleave = () => target.classList.remove("aimed");
    }
  }
  return svg;
}
