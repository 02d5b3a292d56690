// Draws the server's view of a game, and keeps the keyboard focus across redraws.

import { drawBoard, seatClass, signed } from "./board.js";
import { controlsForm } from "./controls.js";
import { $, make, preformatted } from "./elements.js";

const MAX_BUTTONS = 200;
const FAVOURITES = 5;
const NOTES = {
  values: "The reward that it expects for the mover from here on. The highest is ringed.",
  probabilities: "The probability that it would play each move. The likeliest is ringed.",
  preferences: "How strongly it favours each move. Its favourite is ringed.",
};

let lastFocus = null; // the middle of the move that last had the focus, from the table's corner
let unfolded = null; // whether the server last asked for the observation to be expanded

const score = (move) => move.value ?? move.share ?? -Infinity;

function hintOf({ value, share }) {
  if (value !== null) return signed(value);
  if (share === null) return "";
  return share > 0 && share < 0.005 ? "<1%" : share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

function moveButtons(moves, play) {
  if (moves.length > MAX_BUTTONS) {
    const text = ({ label, hint }) => (hint ? `${label}  ${hint}` : label);
    const list = make("select", { ariaLabel: "Move" });
    for (const move of moves) list.add(new Option(text(move), move.action));
    const onclick = () => play(Number(list.value));
    return [list, make("button", { onclick, disabled: !play }, "Play")];
  }
  return moves.map(({ action, label, hint, best }) =>
    make(
      "button",
      { onclick: () => play(action), value: action, disabled: !play, className: best ? "best" : "" },
      label,
      hint && make("small", {}, hint),
    ),
  );
}

// Buttons that have not changed stay in place, since a click on one that is replaced halfway is lost.
function offer(moves, play) {
  const buttons = moveButtons(moves, play);
  if (buttons.map((button) => button.outerHTML).join("") !== $("moves").innerHTML) $("moves").replaceChildren(...buttons);
}

function drawScene(view, moves, play) {
  function choose(alike, focus) {
    offer(alike.length ? alike : listed, play);
    if (focus) $("moves").firstChild.focus();
  }
  const mover = view.seats.findIndex((seat) => seat.acting);
  const room = [$("table").clientWidth - 2 * $("bar").offsetLeft, 0.68 * innerHeight];
  const board = view.board && drawBoard(view.board, { moves, mover, play, choose, room });
  const image = view.image && ($("scene").querySelector("img") ?? make("img", { alt: "The game's own picture" }));
  if (image) image.src = view.image; // A new element would have no height until it loaded.
  $("scene").replaceChildren(...[board, image, view.text && preformatted(view.text)].filter(Boolean));
  const crowded = board?.classList.contains("terse") || moves.some(({ path }) => path.length > 1);
  const favourites = moves.filter(({ hint }) => crowded && hint).sort((one, other) => other.score - one.score);
  const offBoard = moves.filter(({ path }) => !board || !path.length);
  // A spectator cannot press buttons, so they appear only to show values.
  const listed = [...new Set([...favourites.slice(0, FAVOURITES), ...offBoard])].filter(({ hint }) => hint || view.person !== null);
  offer(listed, play);
  $("yours").hidden = !board || view.person === null;
  $("yours").className = seatClass(view.person);
  $("unchecked").hidden = !view.unchecked;
  $("observed").hidden = !view.observation;
  $("observation").textContent = view.observation ?? "";
  if (view.observation && unfolded !== view.observation_matters) $("observed").open = unfolded = view.observation_matters;
}

// The form stays between the person's turns, so that it keeps its values and the focus.
function drawControls(view, submit) {
  const shown = $("controls").firstChild;
  const form = view.controls && controlsForm(view.controls, shown, submit);
  if (form && form !== shown) {
    const focused = [...(shown?.elements ?? [])].indexOf(document.activeElement);
    $("controls").replaceChildren(form);
    form.elements[focused]?.focus();
  }
  const kept = $("controls").dataset.game === view.id && !view.over;
  $("controls").hidden = !form && !kept;
  if (form) $("controls").dataset.game = view.id;
}

function drawSeats({ seats, board }) {
  const discs = (seat) => board.owners.flat().filter((owner) => owner === seat).length;
  $("seats").replaceChildren(
    ...seats.map(({ agent, name, total, acting }, seat) =>
      make(
        "li",
        { className: `${seatClass(seat)} ${acting ? "acting" : ""}` },
        make("span", { className: "dot" }),
        make("span", { className: "who" }, name, make("small", {}, agent)),
        board?.counted ? make("span", { className: "count" }, `${discs(seat)} disc${discs(seat) === 1 ? "" : "s"}`) : "",
        make("span", { title: "Reward so far" }, total ? signed(total) : board?.counted ? "" : "0"),
      ),
    ),
  );
}

function drawLog({ log, seats, secret }) {
  $("history").hidden = !log.length;
  $("secret").hidden = !secret;
  $("log").replaceChildren(
    ...log.map(({ seat, label, random }) =>
      make("li", { className: seatClass(seat), title: seats[seat].agent }, random ? `${label} (random)` : label),
    ),
  );
  $("log").scrollTop = $("log").scrollHeight;
}

function explainValues(view, shown) {
  $("values-note").hidden = !shown;
  if (view.adviser) {
    $("values-note").textContent = NOTES[view.advice] ?? `${view.adviser} gives no values. A trained player does.`;
  } else if (shown && !view.thinking && !view.over && (view.yours || view.person === null) && !view.moves.length) {
    $("values-note").textContent = "These moves are too many to list, so none has a value.";
  }
}

function middle(node) {
  const [box, table] = [node, $("table")].map((each) => each.getBoundingClientRect());
  // Buttons move with the text above them, so their position is relative to their own row.
  const top = $("moves").contains(node) ? $("moves").getBoundingClientRect().top : table.top;
  return [box.x + box.width / 2 - table.left, box.y + box.height / 2 - top];
}

// The status holds the focus while there is no move to make, and the nearest move then takes it.
function refocus() {
  const stops = [...$("table").querySelectorAll(".target[tabindex], #moves :enabled, #controls:not([hidden]) :enabled")];
  // Horizontal distance counts for more, so that a column keeps the focus as it fills.
  const away = ([x, y]) => 3 * Math.abs(x - lastFocus[0]) + Math.abs(y - lastFocus[1]);
  const distances = stops.map((stop) => (lastFocus ? away(middle(stop)) : 0));
  (stops[distances.indexOf(Math.min(...distances))] ?? $("status")).focus({ preventScroll: true });
}

// `play(action)` and `submit(values)` send a move.
export function draw(view, { paused, play, submit }) {
  const shown = $("values").checked;
  const top = view.moves.reduce((most, move) => Math.max(most, score(move)), -Infinity);
  const moves = view.moves
    .map((move) => ({ ...move, score: score(move), hint: shown ? hintOf(move) : "", best: shown && top > -Infinity && score(move) === top }))
    .filter(({ hint }) => hint || !view.controls);
  const focused = document.activeElement;
  const hadFocus = $("table").contains(focused);
  if (focused.closest("#scene, #moves")) lastFocus = middle(focused);
  drawScene(view, moves, view.yours ? play : null);
  drawControls(view, submit);
  drawSeats(view);
  drawLog(view);
  explainValues(view, shown);
  $("table").dataset.step = view.step;
  $("status").textContent = view.status;
  $("again").hidden = !view.over;
  $("pause").hidden = view.over || view.person !== null;
  $("pause").textContent = paused ? "Go on" : "Pause";
  $("next").hidden = $("pause").hidden || !paused;
  const now = document.activeElement;
  if (hadFocus && (now === $("status") || !$("table").contains(now) || now.closest("[hidden]"))) refocus();
}
