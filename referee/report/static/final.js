// Reveals a league step by step, in the order that referee/report/final.py gives. It needs cards.js.
// Each step is drawn afresh from what has been revealed by then, so nothing else can show.
(function final() {
  "use strict";
  const { html } = pikkCards;
  const part = (name) => document.getElementById(`final-${name}`);
  const { ceremony: { rows, climb, podium }, bracket, replays } = JSON.parse(part("data").textContent);
  const SCREENFUL = 16;
  const ON_A_PLINTH = 4;
  const LONG_NAME = 24;

  const name = (text) => html("bdi", "", text);
  const help = () => part("help").content.cloneNode(true);
  const ordinal = (place) => place + ({ one: "st", two: "nd", few: "rd" }[new Intl.PluralRules("en", { type: "ordinal" }).select(place)] ?? "th");
  const placeWords = (group) => {
    const { place, remark } = rows[group[0]];
    return place ? `${group.length > 1 ? "Tied for " : ""}${ordinal(place)} place` : remark;
  };
  const announce = (group) => `${placeWords(group)}: ${group.map((index) => rows[index].title).join(", ")}`;
  function names(titles, most) {
    const shown = titles.length > most ? titles.slice(0, most - 1) : titles;
    const rest = titles.length - shown.length;
    return html("ul", "", ...shown.map((title) => html("li", title.length > LONG_NAME ? "long" : "", name(title))), rest ? html("li", "final-more", `and ${rest} more`) : "");
  }

  // The table

  function line(index, known, fresh) {
    if (!known.has(index)) return html("li", "final-row veiled", html("b", "", "?"));
    const { place, title, remark, rating, record } = rows[index];
    return html("li", `final-row place-${place ?? "none"}${fresh.includes(index) ? " fresh" : ""}`,
      html("b", "", place ?? "–"), html("span", "final-name", name(title), html("small", "", name(remark))),
      html("span", "final-record", record), html("span", "final-rating", rating));
  }

  // The screenful of rows that begins at `top`.
  function table(top, known, fresh = []) {
    const lines = rows.slice(top, top + SCREENFUL).map((_, n) => line(top + n, known, fresh));
    const head = html("p", "final-row final-head", html("b", ""), html("span", "final-name"),
      html("span", "final-record", "Won–drawn–lost"), html("span", "final-rating", "Elo"));
    const node = html("div", "final-table", head, html("ol", "", ...lines));
    node.style.setProperty("--rows", Math.max(lines.length, 8));
    return node;
  }

  function climbing(count) {
    const known = new Set(climb.slice(0, count).flat());
    const fresh = climb[count - 1] ?? [];
    // Screens are counted from the top, so that the best 16 are seen together.
    const top = Math.floor((fresh[0] ?? rows.length - 1) / SCREENFUL) * SCREENFUL;
    const waiting = rows.filter((_, index) => !known.has(index)).map(({ title }) => title).sort((a, b) => a.localeCompare(b));
    const spotlight = count
      ? html("div", "final-spotlight", html("p", "", placeWords(fresh)), names(fresh.map((index) => rows[index].title), 3))
      : html("div", "final-spotlight", help());
    const rest = html("div", "final-waiting", html("h2", "", `Still to come: ${waiting.length}`), waiting.length > SCREENFUL ? "" : names(waiting, SCREENFUL));
    return html("div", "final-climb", table(Math.max(0, Math.min(top, rows.length - SCREENFUL)), known, fresh), html("aside", "", spotlight, rest));
  }

  // The podium

  function standing(count) {
    const placed = rows.filter(({ place }) => place).length;
    const plinths = [2, 1, 3].filter((place) => place <= placed).flatMap((place) => {
      const group = podium.slice(0, count).find(([index]) => rows[index].place === place);
      // A tie leaves a place empty. Its plinth stands until the end, because its absence would tell.
      if (!group && count === podium.length) return [];
      const { remark, rating } = rows[group?.[0]] ?? {};
      const who = group
        ? html("div", `final-who${group.length > 1 ? " several" : ""}`, names(group.map((index) => rows[index].title), ON_A_PLINTH),
          html("p", "", group.length > 1 ? "" : name(remark)), html("p", "", `Elo ${rating}`))
        : html("div", "final-who veiled", "?");
      const fresh = group && group === podium[count - 1] ? " fresh" : "";
      return [html("div", `final-plinth place-${place}${group ? " taken" : ""}${fresh}`, who, html("b", "", place))];
    });
    return html("div", "final-podium", ...plinths, count || climb.length || bracket ? "" : help());
  }

  // A knockout's bracket. A bye needs no step.

  const matches = (bracket ?? []).flatMap((ties, round) =>
    ties.flatMap((tie, index) => (tie.winner && tie.decided_by !== "bye" ? [{ round, index }] : [])));

  function knockout(count) {
    const node = part("bracket").content.querySelector(".bracket").cloneNode(true);
    const rounds = [...node.children];
    const box = ({ round, index }) => rounds[round].querySelectorAll(".tie")[index];
    for (const { round, index } of matches.slice(count)) {
      const tie = box({ round, index });
      tie.querySelector("small")?.remove();
      for (const side of tie.children) {
        side.className = "";
        side.querySelector("b")?.remove();
      }
    }
    for (const { round, index } of matches.slice(count)) {
      if (rounds[round + 1]) box({ round: round + 1, index: index >> 1 }).children[index % 2].replaceWith(html("p", "note", "?"));
    }
    const [played, next] = [matches[count - 1], matches[count]];
    if (played) box(played).classList.add("fresh");
    if (next) box(next).classList.add("next");

    // A large bracket is shown by parts: eight matches of the round in play, and those that they lead to.
    const { round, index } = played ?? next ?? { round: 0, index: 0 };
    const first = Math.min(round, Math.max(0, rounds.length - 4));
    const screen = index >> 3;
    const said = played ? [...box(played).querySelectorAll("p")].map((side) => side.textContent.trim()).join(", ") : "";
    rounds.forEach((column, number) => {
      if (number < first || number > first + 3) return column.remove();
      const size = 8 >> (number - first);
      [...column.querySelectorAll("li")].forEach((item, n) => Math.floor(n / size) === screen || item.remove());
    });
    node.style.setProperty("--rows", Math.max(8, 2 * node.querySelector("ol").children.length));
    const address = next && replays[next.round][next.index];
    const watch = address ? Object.assign(html("a", "final-watch", "Watch a game of the next match"), { href: address }) : "";
    return Object.assign(html("div", "final-knockout", node, html("footer", "", count ? "" : help(), watch)), { said });
  }

  // The steps

  const counting = (most, make) => Array.from({ length: most + 1 }, (_, count) => make(count));
  const everything = new Set(rows.keys());
  const approach = bracket
    ? counting(matches.length, (count) => ({ draw: () => knockout(count), left: matches.length - count + 1 }))
    : climb.length
      ? counting(climb.length, (count) => ({ draw: () => climbing(count), group: climb[count - 1], left: climb[count]?.[0] + 1 }))
      : [];
  const steps = [
    ...approach,
    ...counting(podium.length, (count) => ({ draw: () => standing(count), group: podium[count - 1], over: count === podium.length })),
    ...counting(Math.ceil(rows.length / SCREENFUL) - 1, (screen) => ({ draw: () => table(screen * SCREENFUL, everything), over: true })),
  ];
  let now = 0;

  function show(index) {
    now = Math.max(0, Math.min(index, steps.length - 1));
    const { draw, group, over } = steps[now];
    const scene = draw();
    part("stage").replaceChildren(scene);
    scene.querySelector(".tie.fresh")?.scrollIntoView({ block: "nearest", inline: "center" });
    part("said").textContent = group ? announce(group) : (scene.said ?? "");
    part("end").hidden = !over;
    part("back").setAttribute("aria-disabled", now === 0);
    part("next").setAttribute("aria-disabled", now === steps.length - 1);
  }

  function go(index) {
    show(index);
    history.replaceState(null, "", `#step=${now}`);
  }

  // A leap, or a key that is held down, never reveals one of the best 16.
  const hurried = (index) => steps[index].left > SCREENFUL;
  function leap() {
    let index = now;
    while (index < now + SCREENFUL && hurried(index)) index += 1;
    go(Math.max(index, now + 1));
  }

  const fillScreen = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
  // A presenter's remote sends Page Down and Page Up, or arrows.
  const KEYS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, Enter: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Backspace: -1 };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if ((key === " " || key === "Enter") && target.closest("a, button")) return;
    if (key.toLowerCase() === "f") fillScreen();
    else if (key === "Home") go(0);
    else if (!KEYS[key]) return;
    else if (KEYS[key] < 0) go(now - 1);
    else if (event.repeat && !hurried(now)) return event.preventDefault();
    else if (event.shiftKey) leap();
    else go(now + 1);
    event.preventDefault();
  });
  part("stage").addEventListener("click", ({ target }) => target.closest("a") || go(now + 1));
  for (const [button, act] of [["screen", fillScreen], ["back", () => go(now - 1)], ["next", () => go(now + 1)]]) {
    part(button).addEventListener("click", (event) => {
      act();
      if (event.detail) part(button).blur(); // After a click, Space must mean "next" again.
    });
  }
  part("screen").hidden = !document.fullscreenEnabled;
  show(parseInt(new URLSearchParams(location.hash.slice(1)).get("step"), 10) || 0);
})();
