// Draws one moment of a hand on the felt, for a replay or for a person's game. It knows no rule, and needs cards.js.
// `board.you` is the person's seat, if there is one. The other seats' cards are then unknown, and lie face down.
function pikkTable(board) {
  "use strict";
  const part = (name) => document.getElementById(`replay-${name}`);
  const all = (selector) => [...document.querySelectorAll(`.replay ${selector}`)];
  const { html, face, back, spoken } = pikkCards;
  const drawing = board.seats.length === 2;

  function tableAt({ hand, move }) {
    const seats = hand.dealt.map((cards) => ({
      held: new Set(drawing ? [] : cards), count: drawing ? 0 : board.hand_size, discards: [], bid: "", won: 0,
    }));
    const table = { seats, trick: [], tricks: 0, draws: 0 };
    for (const step of hand.steps.slice(0, move + 1)) {
      const seat = seats[step.seat];
      if (step.question === "blind" && step.move) seat.bid = "Blind nil";
      if (step.question === "bid") seat.bid = step.move ? `Bid ${step.move}` : "Nil";
      if (step.question === "draw") {
        seat.held.add(step.drawn?.[step.move ? 0 : 1]);
        seat.discards.push(step.drawn?.[step.move ? 1 : 0]);
        seat.count += 1;
        table.draws += 1;
      }
      if (step.question === "play") {
        if (table.trick.at(-1)?.winner !== undefined) table.trick = [];
        if (table.trick.push(step) === 1) table.tricks += 1;
        seat.held.delete(step.move);
        seat.count -= 1;
        if (step.winner !== undefined) seats[step.winner].won += 1;
      }
    }
    return table;
  }

  // Words

  const signed = (number, plus = "") => (number < 0 ? `−${-number}` : `${plus}${number}`);
  const named = (seat) => html("bdi", "replay-name", board.seats[seat]);
  const ending = (seat) => (seat === board.you || board.seats[seat] === "you" ? "" : "s");
  const sideName = (side) => html("bdi", "replay-name", all(".felt-scores dt")[side].textContent);

  function who(seat) {
    if (seat === board.you) return [html("span", "replay-name", "You")];
    const alone = board.seats.filter((name) => name === board.seats[seat]).length === 1;
    return alone ? [named(seat)] : [named(seat), ` (seat ${seat})`];
  }

  function deed({ question, move, drawn }, s = "s") {
    if (question === "play") return `play${s} the ${spoken(move)}`;
    if (question === "bid") return `bid${s} ${move || "nil"}`;
    if (question === "blind") return move ? `bid${s} nil blind` : `decline${s} blind nil`;
    if (!drawn) return `draw${s}`;
    const [offer, next] = drawn.map(spoken);
    return move ? `keep${s} the ${offer} and discard${s} the ${next}` : `discard${s} the ${offer} and take${s} the ${next}`;
  }

  // A move that has not been made, as it follows "to" or "would".
  const wish = (question, move) => (question === "draw" ? `${move ? "keep" : "discard"} the offer` : deed({ question, move }, ""));

  function verdict({ question, better, cost, error }) {
    const words = `It was better to ${wish(question, better)}, by ${cost.toFixed(0)} ± ${error.toFixed(1)} expected points.`;
    return html("p", "replay-mistake", html("strong", "", "Mistake: "), words);
  }

  function caption({ hand, number, move, step }, outcome) {
    if (move < 0) return [html("p", "", `Hand ${number}. `, ...who(hand.dealer), drawing ? ` shuffle${ending(hand.dealer)} the stock.` : ` deal${ending(hand.dealer)}.`)];
    if (!step) {
      const totals = hand.points?.flatMap((points, side) => [side ? ", " : "", sideName(side), ` ${signed(points, "+")}`]);
      const words = totals ? [`Hand ${number} is scored: `, ...totals, ". "] : [`Hand ${number} is cut short, and not scored. `];
      return [html("p", "", ...words, ...(outcome?.cloneNode(true).childNodes ?? []))];
    }
    const words = step.fault || step.by === "referee"
      ? ["For ", ...who(step.seat), `, the referee ${deed(step)}.`]
      : [...who(step.seat), ` ${deed(step, ending(step.seat))}${step.by === "force" ? ", its only legal card" : ""}.`];
    if (step.winner !== undefined) words.push(" ", ...who(step.winner), ` take${ending(step.winner)} the trick.`);
    if (!step.fault) return [...(step.mistake ? [verdict(step.mistake)] : []), html("p", "", ...words)];
    if (step.forfeits) words.push(" With this fault ", sideName(step.seat % board.sides), " forfeits the game.");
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
  const labelled = (card, ...lines) => html("figure", "", card, html("figcaption", "", ...lines.map((line) => html("span", "", line))));
  const stock = (table) => labelled(back(), "Stock", `${4 * board.hand_size - 2 * table.draws} left`);

  function showSeat(node, index, { hand, move, step }, table, forfeited) {
    const seat = table.seats[index];
    const mine = step?.seat === index ? step : undefined;
    const within = (selector) => node.querySelector(selector);
    const unseen = board.you === undefined ? hand.steps[Math.max(move, 0)]?.question === "blind" : !hand.dealt[index].length;
    const look = (card) => {
      if (mine?.mistake?.better === card) return "better";
      return mine?.legal && !mine.legal.includes(card) ? "barred" : mine?.drawn?.includes(card) ? "fresh" : "";
    };
    const cards = hand.dealt[index].filter((card) => seat.held.has(card));
    within(".held").replaceChildren(...(unseen ? Array.from({ length: seat.count }, back) : cards.map((card) => face(card, look(card)))));
    within(".discards")?.replaceChildren(...seat.discards.filter(Boolean).map((card) => face(card)));
    within(".plate-bid").textContent = seat.bid;
    within(".plate-won").textContent = table.tricks ? `Won ${seat.won}` : "";
    within(".plate-dealer").hidden = hand.dealer !== index;
    within(".plate-out").hidden = !forfeited;
    node.classList.toggle("moving", Boolean(mine));
    node.classList.toggle("faulting", Boolean(mine?.fault));
  }

  function centre({ hand, move, step }, table, outcome) {
    const slot = (seat, child) => html("div", `slot ${seatNodes[seat].dataset.place}`, child);
    if (!step && move >= 0) {
      const line = (points, side) => html("p", `side-${side}`, sideName(side), html("b", "", signed(points, "+")));
      const lines = hand.points?.map(line) ?? [html("p", "", "Cut short by a forfeit")];
      return [html("div", "felt-result", html("strong", "", outcome ? "Game over" : "This hand"), ...lines)];
    }
    if (step?.drawn) {
      const drawn = (n, label, kept) => labelled(face(step.drawn[n], kept ? "winning" : "spent"), label, kept ? "kept" : "discarded");
      return [html("div", "felt-draw", stock(table), drawn(0, "Offer", step.move), drawn(1, "Next card", !step.move))];
    }
    if (drawing && (!table.draws || step.question === "draw")) return [html("div", "felt-draw", stock(table))];
    if (!table.tricks) {
      return table.seats.flatMap(({ bid }, seat) => (bid ? [slot(seat, html("span", "felt-bid", bid))] : []));
    }
    return table.trick.map((played) => {
      const look = `${played === step ? "arriving" : ""} ${played.seat === step.winner ? "winning" : ""} ${played.mistake ? "mistaken" : ""}`;
      return slot(played.seat, face(played.move, look));
    });
  }

  // A moment is the table just after a move. Move -1 is the deal, and the one after the last is the score.
  // `outcome` has the words for the result, if this moment ends the game. `scores` and `forfeited` are by side.
  function show(moment, { scores, forfeited, outcome }) {
    const table = tableAt(moment);
    seatNodes.forEach((node, seat) => showSeat(node, seat, moment, table, forfeited[seat % board.sides]));
    part("centre").replaceChildren(...centre(moment, table, outcome));
    part("said").replaceChildren(...caption(moment, outcome));
    part("phase").textContent = phase(moment, table);
    const mistake = moment.step?.mistake;
    if (mistake) part("phase").append(" ", html("b", "felt-mistake", `Mistake −${mistake.cost.toFixed(0)}`));
    all(".felt-scores dd").forEach((node, side) => (node.textContent = signed(scores?.[side] ?? 0)));
    return table;
  }

  return { show, seatNodes, labelled, stock, wish };
}
