// The play page. The server holds the game; this sends moves, and keeps up with its latest view.

import { ask, Lost, Refusal, sleep } from "./connection.js";
import { $ } from "./elements.js";
import { offer, restore, newGame } from "./seating.js";
import { draw } from "./view.js";

const LOST = "The server is not answering; trying again. If it has stopped, run gymleague play again.";
const GONE = "The server no longer has your game, perhaps because it was restarted, so this is a new one.";
const COPIED = "Your game goes on in the tab that this one was copied from, so this is a new one.";
const DOUBLE_TAP = 400; // milliseconds

let setup = null;
let game = null; // { server, id, options }: what a reload needs
let view = null;
let queued = []; // clicks in a real-time game that wait for the server
let replaced = null; // why this is not the game that the tab had, until that is dismissed
let paused = false;
let advised = false; // whether the latest request asked for values
let timer = 0;
let latest = 0; // the number of the newest task; older ones give up
let lastClick = null;

class Superseded extends Error {}

const busy = () => $("table").ariaBusy === "true";
const advice = () => `?advice=${(advised = $("values").checked)}`;
const address = (rest = "") => `/api/games/${game.id}${rest}${advice()}`;
const redraw = () => view && draw(view, { paused, play, submit: (values) => move({ values }) });

// A duplicated tab gets a copy of this, without the `left` that a page writes as it goes away.
function remember(left = false) {
  sessionStorage.setItem("gymleague", JSON.stringify({ game, paused, replaced, left, values: $("values").checked }));
}

function explain(why) {
  $("why").textContent = replaced = why;
  $("replaced").hidden = !why;
}

function say(id, text) {
  $(id).hidden = !text;
  $(id).textContent = text ?? "";
}

function show(answer) {
  const same = JSON.stringify(answer) === JSON.stringify(view);
  view = answer;
  if (!same) redraw();
  if (view.error) say("error", view.error);
}

// Runs `task(request)` to get a view, and then polls until no player is thinking.
// `request` is `ask` with retries until the server answers, unless `once` is set.
async function run(task) {
  clearTimeout(timer);
  const mine = ++latest;
  async function request(path, body, { once, patient } = {}) {
    for (let tries = 0; mine === latest; tries++) {
      const answer = await ask(path, body, patient).catch((error) => error);
      if (mine !== latest) break;
      if (!(answer instanceof Lost)) say("lost", null);
      if (!(answer instanceof Error)) return answer;
      if (once || !(answer instanceof Lost)) throw answer;
      if (tries) say("lost", LOST);
      await sleep(Math.min(200 * 2 ** tries, 2000));
    }
    throw new Superseded();
  }
  $("table").ariaBusy = "true";
  say("error", null);
  say("notice", null);
  try {
    show(await task(request));
    while (view.thinking || ($("values").checked && !advised)) show(await position(request));
    scheduleNextMove();
  } catch (error) {
    if (error instanceof Superseded) return;
    say("error", error.message);
    queued = [];
  }
  $("table").ariaBusy = "false";
  if (view?.over) queued = [];
  if (view?.yours && queued.length) move(queued.shift());
}

async function loadSetup(request) {
  offer((setup = await request("/api/setup")));
  $("game").textContent = setup.game;
  document.title = `${setup.game} · gymleague`;
}

async function start(request) {
  queued = [];
  await loadSetup(request);
  const options = newGame();
  const answer = await request(`/api/games${advice()}`, { ...options, replaces: game?.id ?? null }, { patient: true });
  [game, paused] = [{ server: setup.server, id: answer.id, options }, false];
  remember();
  return answer;
}

async function position(request) {
  try {
    return await request(address());
  } catch (error) {
    if (error.status !== 404) throw error;
    explain(GONE);
    return start(request);
  }
}

function move(given) {
  if (busy() && !setup.in_turns && view.yours) queued.push(given);
  if (busy() || (given.values && !view.yours)) return;
  const { id, step, yours } = view;
  run(async (request) => {
    try {
      return await request(address("/moves"), { step, ...given }, { once: true });
    } catch (error) {
      if (!(error instanceof Lost || error instanceof Refusal)) throw error;
      // The move may or may not have been made, and only the server knows.
      const answer = await position(request);
      if (answer.id !== id || answer.step !== step || answer.thinking) return answer;
      if (error instanceof Refusal) throw error;
      if (yours) say("notice", "That move did not reach the server. Play it again.");
      return answer;
    }
  });
}

const play = (action) => move({ action });

function scheduleNextMove() {
  clearTimeout(timer);
  if (view.over || view.yours || paused) return;
  const delay = view.person !== null ? 200 : view.image && !setup.in_turns ? 60 : 600;
  timer = setTimeout(() => play(null), delay);
}

// The second half of a double click lands on the next position, which nobody has looked at yet.
// A touch screen may not count its taps, so a quick tap on another move in the same spot is dropped too.
function dropSecondClick(event) {
  const pressed = event.target.closest(".cell, #moves button, #controls button, #again");
  if (!pressed || !event.detail || (!setup.in_turns && pressed.id !== "again")) return;
  const { x, y, timeStamp } = event;
  const [earlier, label] = [lastClick, pressed.firstChild.textContent];
  lastClick = { x, y, timeStamp, label };
  const hasty = earlier && timeStamp - earlier.timeStamp < DOUBLE_TAP && Math.hypot(x - earlier.x, y - earlier.y) < 8;
  if (event.detail > 1 || (hasty && label !== earlier.label)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

// A held key repeats in a real-time game, but plays only one move in a turn-based one.
function dropIdleKey(event) {
  const held = event.repeat && (setup?.in_turns || busy()) && ["Enter", " "].includes(event.key);
  if (held || (event.target === $("status") && event.key === " ")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

$("table").addEventListener("click", dropSecondClick, true);
$("table").addEventListener("keydown", dropIdleKey, true);
$("setup").onsubmit = $("again").onclick = (event) => {
  event.preventDefault();
  run(start);
  $("status").focus({ preventScroll: true });
  $("table").scrollIntoView({ block: "nearest" });
};
$("values").onchange = () => {
  remember();
  redraw();
  if (view && $("values").checked && !busy()) run(position);
};
$("dismiss").onclick = () => {
  explain(null);
  remember();
};
$("next").onclick = () => play(null);
$("pause").onclick = () => {
  paused = !paused;
  remember();
  redraw();
  if (!busy()) scheduleNextMove();
};
let width = innerWidth;
addEventListener("resize", () => width !== (width = innerWidth) && redraw());
addEventListener("pagehide", () => game && remember(true));
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  remember();
  run(game ? position : start);
});

run(async (request) => {
  const kept = JSON.parse(sessionStorage.getItem("gymleague"));
  $("values").checked = kept?.values ?? false;
  await loadSetup(request);
  explain(kept?.replaced);
  if (!kept?.game) return start(request);
  const known = kept.game.server === setup.server;
  if (known) restore(kept.game.options);
  if (!known || !(kept.left || document.wasDiscarded)) {
    explain(known ? COPIED : GONE);
    return start(request);
  }
  ({ game, paused } = kept);
  remember();
  return position(request);
});
