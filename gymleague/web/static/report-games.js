// Lists the games that a cell leads to, and shows the one chosen in the replay page.

(() => {
  const card = document.getElementById("games");
  const { header, first, lists, rows, command, replays } = JSON.parse(card.querySelector("script").textContent);
  const watchable = new Set(replays.games);
  const [title, more, hint] = ["h3", "#more", "#command"].map((selector) => card.querySelector(selector));
  let frame = null;

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function mark(current, among) {
    for (const one of among) one.ariaCurrent = current(one) ? "true" : null;
  }

  function watch(game) {
    mark((button) => button.textContent === String(game), card.querySelectorAll("button"));
    hint.hidden = watchable.has(game);
    hint.textContent = `This page has no replay of game ${game}. For one, run: ${command} --game ${game} --out game.html`;
    if (frame) frame.hidden = !hint.hidden;
    if (!hint.hidden) return hint.scrollIntoView({ block: "nearest" });
    if (!frame) {
      frame = Object.assign(element("iframe"), { title: "Replay", srcdoc: replays.page });
      frame.ready = new Promise((loaded) => frame.addEventListener("load", loaded));
      frame.ready.then(() => {
        const page = frame.contentDocument.documentElement;
        new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 2}px`)).observe(page);
      });
      card.append(frame);
    }
    frame.ready.then(() => {
      frame.contentWindow.postMessage({ game }, "*");
      frame.focus({ preventScroll: true });
      frame.scrollIntoView({ block: "nearest" });
    });
  }

  function list() {
    const asked = location.hash.replace("#games-", "");
    const key = Object.hasOwn(lists, asked) ? asked : first;
    const { total, games } = lists[key];
    const faults = games.some((game) => rows[game].at(-1));
    title.textContent = `${lists[key].title}: ${total.toLocaleString("en")}`;
    more.textContent = games.length < total ? `The first ${games.length} are listed; ${command} lists all.` : "";
    const headings = faults ? [...header, "Forfeit"] : header;
    card.querySelector("thead").replaceChildren(element("tr", ...headings.map((text) => element("th", text))));
    card.querySelector("tbody").replaceChildren(
      ...games.map((game) => {
        const button = element("button", String(game));
        button.classList.toggle("watchable", watchable.has(game));
        button.addEventListener("click", () => watch(game));
        const cells = [button, ...rows[game].slice(0, headings.length - 1)];
        return element("tr", ...cells.map((cell) => element("td", cell)));
      }),
    );
    if (frame) frame.hidden = true; // Its game belongs to the earlier list.
    hint.hidden = true;
    mark((link) => link.hash === `#games-${key}`, document.querySelectorAll("td a"));
    if (key === asked) reveal();
  }

  function reveal() {
    card.closest("details").open = true;
    title.focus({ preventScroll: true });
    card.closest("details").scrollIntoView();
  }

  addEventListener("hashchange", list);
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && reveal());
  list();
})();
