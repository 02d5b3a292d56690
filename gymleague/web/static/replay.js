// Steps through stored games. It follows elements.js and board.js in one script.

const { agents, first, games } = JSON.parse($("data").textContent);
const LISTED_STEPS = 100; // on either side of the one shown
let [game, step, timer] = [null, 0, null];

function drawStep() {
  // A long game has a picture for only some of its steps.
  const shown = game.steps.findLast((one, index) => index <= step && (one.board || one.image || "text" in one));
  const room = [$("scene").parentNode.clientWidth, 480];
  const text = shown.text ? [preformatted(shown.text)] : [];
  if (!shown.image) return shown.board ? [drawBoard(shown.board, { room }), ...text] : text;
  return [Object.assign($("scene").querySelector("img") ?? make("img", { alt: "The game's own picture" }), { src: shown.image })];
}

function listMoves() {
  const from = Math.max(step - LISTED_STEPS, 0);
  const items = game.steps.slice(from, step + LISTED_STEPS).flatMap(({ moves }, offset) =>
    moves.map(({ seat, name, random }) => {
      const at = from + offset;
      const className = `${seatClass(seat)} ${at > step ? "ahead" : ""}`;
      const item = make("li", { className, title: agents[seat], onclick: () => jump(at) }, random ? `${name} (random)` : name);
      if (at === step) item.setAttribute("aria-current", "step");
      return item;
    }),
  );
  $("log").replaceChildren(...items);
  $("log").scrollTop = ($("log").querySelector("[aria-current]")?.offsetTop ?? 0) - $("log").clientHeight / 2;
}

function show(wanted) {
  const last = game.steps.length - 1;
  step = Math.min(Math.max(wanted, 0), last);
  if (step === last) pause();
  Object.assign($("step"), { max: last, value: step });
  $("status").textContent = `Step ${step} of ${last}`;
  $("scene").replaceChildren(...drawStep());
  $("seats").replaceChildren(
    ...agents.map((agent, seat) => {
      const total = game.steps[step].returns[seat];
      const who = make("span", { className: "who" }, game.players[seat], make("small", {}, agent));
      const paid = make("span", { title: "Reward so far" }, total ? signed(total) : "0");
      return make("li", { className: seatClass(seat) }, make("span", { className: "dot" }), who, paid);
    }),
  );
  listMoves();
  for (const id of ["result", "forfeit"]) Object.assign($(id), { hidden: !game[id] || step < last, textContent: game[id] });
}

function pause() {
  timer = clearInterval(timer);
  $("run").textContent = "Play";
}

function run() {
  if (step === game.steps.length - 1) show(0);
  timer = setInterval(() => show(step + 1), Math.min(Math.max(15000 / game.steps.length, 40), 600));
  $("run").textContent = "Pause";
}

function jump(to) {
  pause();
  show(to);
}

function choose(number) {
  if (!Object.hasOwn(games, number)) return;
  game = games[number];
  $("number").textContent = number;
  jump(0);
}

$("back").onclick = () => jump(step - 1);
$("next").onclick = () => jump(step + 1);
$("run").onclick = () => (timer ? pause() : run());
$("step").oninput = () => jump(Number($("step").value));
addEventListener("keydown", (event) => {
  const to = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 0, End: Infinity }[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  jump(to);
});
addEventListener("message", ({ data }) => choose(data?.game)); // from a report that frames this page
choose(first);
