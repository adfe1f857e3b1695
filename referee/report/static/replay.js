// Draws the storyboard that referee/report/replay.py derives. It knows no rule of the game.
(function viewer() {
  "use strict";
  if (document.readyState === "loading") return document.addEventListener("DOMContentLoaded", viewer);
  const part = (name) => document.getElementById(`replay-${name}`);
  const all = (selector) => [...document.querySelectorAll(`.replay ${selector}`)];
  if (!part("board")) return;
  const board = JSON.parse(part("board").textContent);

  // Strings become text nodes, so a name or a fault's detail is never read as markup.
  function html(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function svg(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  // Cards, on a face of 100 by 140.

  const SUITS = {
    C: ["clubs", "M12 1.5a5 5 0 0 0-4.3 7.6A5 5 0 1 0 11 16.5c-.2 2.6-1 4.5-2.5 6h7c-1.5-1.5-2.3-3.4-2.5-6a5 5 0 1 0 3.3-7.4A5 5 0 0 0 12 1.5Z"],
    D: ["diamonds", "M12 1Q16 7 21 12Q16 17 12 23Q8 17 3 12Q8 7 12 1Z"],
    H: ["hearts", "M12 22.5C9 17.5 2 13.5 2 7.7A5.1 5.1 0 0 1 12 6.2A5.1 5.1 0 0 1 22 7.7C22 13.5 15 17.5 12 22.5Z"],
    S: ["spades", "M12 1C9 5.5 2.5 9 2.5 14a4.7 4.7 0 0 0 8.5 2.8C10.8 19.3 10 21 8.5 22.5h7C14 21 13.2 19.3 13 16.8A4.7 4.7 0 0 0 21.5 14C21.5 9 15 5.5 12 1Z"],
  };
  const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
  // The heights of the pips in each outer column, and in the middle one.
  const PIPS = {
    2: [[], [34, 106]], 3: [[], [34, 70, 106]], 4: [[34, 106], []], 5: [[34, 106], [70]],
    6: [[34, 70, 106], []], 7: [[34, 70, 106], [52]], 8: [[34, 70, 106], [52, 88]],
    9: [[31, 57, 83, 109], [70]], T: [[31, 57, 83, 109], [44, 96]],
  };
  const HATS = {
    J: "M39 41q-2-12 11-12q9 0 15-6q1 9-4 18Z",
    Q: "M41 40l-3-10q5 4 7 3q3-2 5-7q2 5 5 7q2 1 7-3l-3 10Z",
    K: "M40 40l-2-15l7 7l5-9l5 9l7-7l-2 15Z",
  };
  const spoken = (card) => `${RANKS[card[0]] ?? card[0]} of ${SUITS[card[1]][0]}`;
  const bothWays = (draw) => [svg("g", {}, ...draw()), svg("g", { transform: "rotate(180 50 70)" }, ...draw())];

  function pip(suit, x, y, size) {
    const transform = `translate(${x} ${y}) scale(${((y > 70 ? -1 : 1) * size) / 24}) translate(-12 -12)`;
    return svg("path", { d: SUITS[suit][1], transform });
  }

  function picture([rank, suit]) {
    if (rank === "A") return [pip(suit, 50, 70, suit === "S" ? 50 : 40)];
    if (rank in PIPS) {
      const [outer, middle] = PIPS[rank];
      const spots = [...outer.flatMap((y) => [[39, y], [61, y]]), ...middle.map((y) => [50, y])];
      return spots.map(([x, y]) => pip(suit, x, y, 18));
    }
    const figure = () => [
      svg("path", { d: "M31 70q1-13 13-16h12q12 3 13 16Z" }),
      svg("path", { class: "card-gold", d: rank === "Q" ? "M41 39q-2 11-6 18h30q-4-7-6-18Z" : "M41 55l9 13l9-13Z" }),
      svg("ellipse", { class: "card-skin", cx: 50, cy: 46, rx: 8, ry: 9.5 }),
      svg("path", { d: `M46 44h2v2h-2ZM52 44h2v2h-2Z${rank === "K" ? "M42 48q8 6 16 0q-1 10-8 13q-7-3-8-13Z" : ""}` }),
      svg("path", { class: rank === "J" ? "" : "card-gold", d: HATS[rank] }),
    ];
    return [svg("rect", { class: "card-court", x: 30, y: 19, width: 40, height: 102, rx: 3 }), ...bothWays(figure)];
  }

  const faces = {};
  function face(card, className = "") {
    const [rank, suit] = card;
    const index = () => [
      rank === "T"
        ? svg("text", { x: 17, y: 30, textLength: 27, lengthAdjust: "spacingAndGlyphs" }, "10")
        : svg("text", { x: 17, y: 30 }, rank),
      pip(suit, 16, 47, 23),
    ];
    const attributes = { viewBox: "0 0 100 140", role: "img", "aria-label": spoken(card), "data-card": card };
    faces[card] ??= svg("svg", attributes, ...bothWays(index), ...picture(card));
    const copy = faces[card].cloneNode(true);
    copy.setAttribute("class", `playing-card suit-${suit} ${className}`);
    return copy;
  }
  const back = () => html("span", "playing-card card-back");

  // A moment is the table just after a move. Move -1 is the deal, and the one after the last is the score.

  const moments = board.hands.flatMap((hand, index) =>
    Array.from({ length: hand.steps.length + 2 }, (_, n) => ({ hand, number: index + 1, move: n - 1, step: hand.steps[n - 1] })));
  const last = moments.length - 1;
  const drawing = board.seats.length === 2;
  const forfeitAt = Array.from({ length: board.sides }, (_, side) =>
    board.absent.includes(side) ? 0 : moments.findIndex(({ step }) => step?.forfeits && step.seat % board.sides === side));
  let now = 0;

  function tableAt({ hand, move }) {
    const seats = hand.dealt.map((cards) => ({ held: new Set(drawing ? [] : cards), discards: [], bid: "", won: 0 }));
    const table = { seats, trick: [], tricks: 0, draws: 0 };
    for (const step of hand.steps.slice(0, move + 1)) {
      const seat = seats[step.seat];
      if (step.question === "blind" && step.move) seat.bid = "Blind nil";
      if (step.question === "bid") seat.bid = step.move ? `Bid ${step.move}` : "Nil";
      if (step.question === "draw") {
        seat.held.add(step.drawn[step.move ? 0 : 1]);
        seat.discards.push(step.drawn[step.move ? 1 : 0]);
        table.draws += 1;
      }
      if (step.question === "play") {
        if (table.trick.at(-1)?.winner !== undefined) table.trick = [];
        if (table.trick.push(step) === 1) table.tricks += 1;
        seat.held.delete(step.move);
        if (step.winner !== undefined) seats[step.winner].won += 1;
      }
    }
    return table;
  }

  // Words

  const signed = (number, plus = "") => (number < 0 ? `−${-number}` : `${plus}${number}`);
  const named = (seat) => html("bdi", "replay-name", board.seats[seat]);
  const who = (seat) => (board.seats.length > board.sides ? [named(seat), ` (seat ${seat})`] : [named(seat)]);

  function deed({ question, move, drawn }) {
    if (question === "play") return `plays the ${spoken(move)}`;
    if (question === "bid") return `bids ${move || "nil"}`;
    if (question === "blind") return move ? "bids nil blind" : "declines blind nil";
    const [offer, next] = drawn.map(spoken);
    return move ? `keeps the ${offer} and discards the ${next}` : `discards the ${offer} and takes the ${next}`;
  }

  function caption({ hand, number, move, step }) {
    if (move < 0) return [html("p", "", `Hand ${number}. `, ...who(hand.dealer), drawing ? " shuffles the stock." : " deals.")];
    if (!step) {
      const totals = hand.points?.flatMap((points, side) => [side ? ", " : "", named(side), ` ${signed(points, "+")}`]);
      const words = totals ? [`Hand ${number} is scored: `, ...totals, ". "] : [`Hand ${number} is cut short, and not scored. `];
      return [html("p", "", ...words, ...(now === last ? part("outcome").cloneNode(true).childNodes : []))];
    }
    const words = step.fault || step.by === "referee"
      ? ["For ", ...who(step.seat), `, the referee ${deed(step)}.`]
      : [...who(step.seat), ` ${deed(step)}${step.by === "force" ? ", its only legal card" : ""}.`];
    if (step.winner !== undefined) words.push(" ", ...who(step.winner), " takes the trick.");
    if (!step.fault) return [html("p", "", ...words)];
    if (step.forfeits) words.push(" With this fault ", named(step.seat), " forfeits the game.");
    const fault = html("p", "replay-fault", html("strong", "", `Fault (${step.fault.kind}): `), html("bdi", "", step.fault.detail));
    return [fault, html("p", "", ...words)];
  }

  function phase({ hand, move, step }, table) {
    if (move < 0) return "The deal";
    if (!step) return hand.scores ? "Scored" : "Cut short";
    const draw = `Draw ${Math.ceil(table.draws / 2)} of ${board.hand_size}`;
    return { blind: "Blind nil", draw, bid: "Bidding", play: `Trick ${table.tricks} of ${board.hand_size}` }[step.question];
  }

  // The table

  const seatNodes = all(".felt-seat");
  const rows = all(".sheet tbody tr");

  function showSeat(node, index, { hand, move, step }, table) {
    const seat = table.seats[index];
    const mine = step?.seat === index ? step : undefined;
    const within = (selector) => node.querySelector(selector);
    const unseen = hand.steps[Math.max(move, 0)]?.question === "blind";
    const look = (card) => (mine?.legal && !mine.legal.includes(card) ? "barred" : mine?.drawn?.includes(card) ? "fresh" : "");
    const cards = hand.dealt[index].filter((card) => seat.held.has(card));
    within(".held").replaceChildren(...cards.map((card) => (unseen ? back() : face(card, look(card)))));
    within(".discards")?.replaceChildren(...seat.discards.map((card) => face(card)));
    within(".plate-bid").textContent = seat.bid;
    within(".plate-won").textContent = table.tricks ? `Won ${seat.won}` : "";
    within(".plate-dealer").hidden = hand.dealer !== index;
    const out = forfeitAt[index % board.sides];
    within(".plate-out").hidden = out < 0 || now < out;
    node.classList.toggle("moving", Boolean(mine));
    node.classList.toggle("faulting", Boolean(mine?.fault));
  }

  function centre({ hand, move, step }, table) {
    const labelled = (card, ...lines) => html("figure", "", card, html("figcaption", "", ...lines.map((line) => html("span", "", line))));
    const slot = (seat, child) => html("div", `slot ${seatNodes[seat].dataset.place}`, child);
    const stock = () => labelled(back(), "Stock", `${4 * board.hand_size - 2 * table.draws} left`);
    if (!step && move >= 0) {
      const line = (points, side) => html("p", `side-${side}`, named(side), html("b", "", signed(points, "+")));
      const lines = hand.points?.map(line) ?? [html("p", "", "Cut short by a forfeit")];
      return [html("div", "felt-result", html("strong", "", now === last ? "Game over" : "This hand"), ...lines)];
    }
    if (step?.drawn) {
      const drawn = (n, label, kept) => labelled(face(step.drawn[n], kept ? "winning" : "spent"), label, kept ? "kept" : "discarded");
      return [html("div", "felt-draw", stock(), drawn(0, "Offer", step.move), drawn(1, "Next card", !step.move))];
    }
    if (drawing && !table.draws) return [html("div", "felt-draw", stock())];
    if (!table.tricks) {
      return table.seats.flatMap(({ bid }, seat) => (bid ? [slot(seat, html("span", "felt-bid", bid))] : []));
    }
    return table.trick.map((played) => {
      const look = `${played === step ? "arriving" : ""} ${played.seat === step.winner ? "winning" : ""}`;
      return slot(played.seat, face(played.move, look));
    });
  }

  function showSheet(number) {
    const row = rows[number - 1];
    if (row.hasAttribute("aria-current")) return;
    for (const other of rows) other.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    const scroller = row.closest(".sheet-scroller");
    const [box, port] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
    if (box.top < port.top + box.height || box.bottom > port.bottom) scroller.scrollTop += box.top - port.top - port.height / 2;
  }

  function show(index) {
    now = Math.max(0, Math.min(index, last));
    const moment = moments[now];
    const { hand, number, move, step } = moment;
    const table = tableAt(moment);
    seatNodes.forEach((node, seat) => showSeat(node, seat, moment, table));
    part("centre").replaceChildren(...centre(moment, table));
    part("said").replaceChildren(...caption(moment));
    part("hand").textContent = `Hand ${number} of ${board.hands.length}`;
    part("phase").textContent = phase(moment, table);
    part("scrubber").value = now;
    part("scrubber").setAttribute("aria-valuetext", `Hand ${number}, ${phase(moment, table)}`);
    const scores = (move === hand.steps.length && hand.scores) || board.hands[number - 2]?.scores;
    all(".felt-scores dd").forEach((node, side) => (node.textContent = signed(scores?.[side] ?? 0)));
    for (const link of all(".replay-other")) link.hash = `hand=${number}`;
    for (const button of all("[data-unit]")) {
      button.setAttribute("aria-disabled", now === (button.dataset.direction < 0 ? 0 : last));
    }
    const request = part("request");
    if (request) {
      part("sent").classList.toggle("uncalled", !step || Boolean(step.by));
      request.dataset.question = step?.question ?? "";
      request.href = request.dataset.url.replace("{hand}", number).replace("{move}", move);
    }
    showSheet(number);
  }

  // The address

  function momentIn(fragment) {
    const fields = new URLSearchParams(fragment.slice(1));
    const field = (name, low, high) => Math.max(low, Math.min(high, parseInt(fields.get(name), 10)));
    const number = field("hand", 1, board.hands.length) || 1;
    const move = field("move", -1, board.hands[number - 1].steps.length);
    return moments.findIndex((moment) => moment.number === number) + (move + 1 || 0);
  }

  // Safari refuses more than 100 changes of address in 30 seconds.
  let written = 0;
  let writer;
  function go(index) {
    show(index);
    const write = () => {
      const { number, move } = moments[now];
      written = Date.now();
      history.replaceState(null, "", move < 0 ? `#hand=${number}` : `#hand=${number}&move=${move}`);
    };
    clearTimeout(writer);
    const wait = written + 350 - Date.now();
    if (wait > 0) writer = setTimeout(write, wait);
    else write();
  }

  // Controls

  const STOPS = {
    move: () => true,
    trick: ({ hand, move, step }) =>
      !step || step.winner !== undefined || (step.question !== "play" && hand.steps[move + 1]?.question !== step.question),
    hand: ({ move }) => move < 0,
  };
  let timer = null;

  function autoplay(on) {
    clearTimeout(timer);
    const { step } = moments[now];
    const ms = step?.fault ? 3000 : !step || step.winner !== undefined ? 1600 : 800;
    const advance = () => {
      go(now + 1);
      autoplay(now < last);
    };
    timer = on ? setTimeout(advance, ms / part("speed").value) : null;
    part("play").setAttribute("aria-label", on ? "Pause" : "Play");
    // A screen reader cannot keep up with autoplay.
    part("said").setAttribute("aria-live", on ? "off" : "polite");
  }

  function jump(index) {
    autoplay(false);
    go(index);
  }

  function skip(unit, direction) {
    let index = now + direction;
    while (moments[index] && !STOPS[unit](moments[index])) index += direction;
    jump(index);
  }

  function toggle() {
    if (timer !== null) return autoplay(false);
    go(now === last ? 0 : now + 1);
    autoplay(now < last);
  }

  for (const button of all("[data-unit]")) {
    button.addEventListener("click", () => skip(button.dataset.unit, Number(button.dataset.direction)));
  }
  part("play").addEventListener("click", toggle);
  part("speed").addEventListener("change", () => autoplay(timer !== null));
  part("scrubber").max = last;
  part("scrubber").addEventListener("input", (event) => jump(event.target.valueAsNumber));
  for (const target of [...rows, ...all(".replay-faults a")]) {
    target.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      jump(momentIn((target.querySelector("a") ?? target).hash));
      all(".replay-stage")[0].scrollIntoView({ block: "nearest" });
    });
  }
  document.addEventListener("keydown", (event) => {
    const { key, shiftKey, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("select, textarea, input:not([type=range])")) return;
    const [across, down] = [{ ArrowLeft: -1, ArrowRight: 1 }[key], { ArrowUp: -1, ArrowDown: 1 }[key]];
    if (across) skip(shiftKey ? "trick" : "move", across);
    else if (down && shiftKey) skip("hand", down);
    else if (key === " " && !target.closest("button, summary")) toggle();
    else return;
    event.preventDefault();
  });
  addEventListener("hashchange", () => {
    // Other fragments belong to the page around the viewer.
    if (!location.hash || location.hash.includes("hand=")) jump(momentIn(location.hash));
  });
  show(momentIn(location.hash));
})();

// Copies the request of the decision that the viewer shows.
(function copier() {
  "use strict";
  const curl = (question, body) =>
    `curl -H 'Content-Type: application/json' --data-binary '${body.replaceAll("'", "'\\''")}' "http://127.0.0.1:\${PORT:-8080}/${question}"`;

  async function copy(promised) {
    try {
      // Safari allows a write only during the click, so it is handed the promise.
      const blob = promised.then((text) => new Blob([text], { type: "text/plain" }));
      blob.catch(() => {});
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    } catch {
      // A site on plain HTTP, as in a classroom, has no navigator.clipboard.
      const text = await promised;
      const fill = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      document.addEventListener("copy", fill);
      const copied = document.execCommand("copy");
      document.removeEventListener("copy", fill);
      if (!copied) throw new Error("The browser refused.");
    }
  }

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest(".replay-sent [data-copy]");
    if (!button) return;
    const { href, dataset: { question } } = document.getElementById("replay-request");
    const body = fetch(href).then((reply) => (reply.ok ? reply.text() : Promise.reject(new Error(reply.statusText))));
    const label = (button.dataset.label ??= button.textContent);
    const text = button.dataset.copy === "curl" ? body.then((json) => curl(question, json)) : body;
    button.textContent = await copy(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 1500);
  });
})();
