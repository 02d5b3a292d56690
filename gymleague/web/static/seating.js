// The form for a new game. It has a list of players for each place, which is one seat or several.

import { $, make } from "./elements.js";

let setup = null;

const lists = () => [...$("places").querySelectorAll("select")];
const person = () => ($("seat").value === "watch" ? null : Number($("seat").value));

// Returns the list for each place. The person's own place has none, and the first list is then the spare
// one, so that an opponent stays the opponent when the person changes seats.
function listsByPlace() {
  const own = setup.places.findIndex(({ seats }) => seats.length === 1 && seats[0] === person());
  const all = lists();
  return own < 0 || all.length === 1 ? all : all.slice(1).toSpliced(own, 0, null);
}

function title({ label, seats }) {
  if (setup.agents.length === 1) return "Agent";
  if (person() === null) return label;
  const role = setup.sides[seats[0]] === setup.sides[person()] ? "Teammate" : "Opponent";
  return setup.agents.length === 2 ? role : `${role}: ${label}`;
}

function label() {
  const used = listsByPlace();
  for (const list of lists()) {
    list.parentNode.hidden = !used.includes(list);
    if (used.includes(list)) list.previousSibling.textContent = title(setup.places[used.indexOf(list)]);
  }
}

// Builds the form if the server is new, and always refreshes its lists of players.
export function offer(given) {
  const same = given.server === setup?.server;
  const chosen = same ? lists().map((list) => list.value) : given.places.map(({ player }) => player);
  setup = given;
  if (!same) {
    const seats = setup.agents.map((agent, seat) => new Option(`play as ${agent}`, seat));
    $("seat").replaceChildren(...seats, new Option("watch", "watch", false, setup.watch));
    $("seat").onchange = label;
    const id = (index) => (index === chosen.length - 1 ? "opponent" : `player${index || ""}`);
    $("places").replaceChildren(
      ...chosen.map((_, index) => make("label", {}, make("span", {}), make("select", { id: id(index) }))),
    );
    $("opening").checked = false;
    $("opening").parentNode.hidden = !setup.opening;
  }
  lists().forEach((list, index) => {
    const option = (name) => new Option(name, name, false, name === chosen[index]);
    const groups = Object.entries(setup.players);
    list.replaceChildren(...groups.map(([label, names]) => make("optgroup", { label }, ...names.map(option))));
  });
  label();
}

// Returns the request for a new game. The last list's player advises the person.
export const newGame = () => ({
  seat: person(),
  players: listsByPlace().map((list) => (list ?? $("opponent")).value),
  opening: $("opening").checked ? setup.opening : 0,
});

export function restore({ seat, players, opening }) {
  $("seat").value = seat ?? "watch";
  $("opening").checked = opening > 0;
  listsByPlace().forEach((list, place) => list && (list.value = players[place]));
  label();
}
