// Draws the storyboard that referee/report/replay.py derives. It knows no rule of the game, and needs cards.js.
(function viewer() {
  "use strict";
  if (document.readyState === "loading") return document.addEventListener("DOMContentLoaded", viewer);
  const part = (name) => document.getElementById(`replay-${name}`);
  const all = (selector) => [...document.querySelectorAll(`.replay ${selector}`)];
  if (!part("board")) return;
  const board = JSON.parse(part("board").textContent);
  const { html, face, back, spoken } = pikkCards;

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
