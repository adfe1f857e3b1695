// A person's table. The server says what this seat may see and do, and moves a bot each time that this page asks.
(function player() {
  "use strict";
  const part = (name) => document.getElementById(`play-${name}`);
  const { html, face, spoken } = pikkCards;
  const YOU = 0;
  const SUIT_ORDER = "DCHS"; // so that the colours alternate
  const { reviewer } = document.querySelector(".play").dataset;
  let felt, state, timer;
  let busy = false;

  // The server

  async function ask(action, body) {
    const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const closed = () => Promise.reject(new Error("The table does not answer. Is pikk play still running?"));
    const reply = await fetch(`/play/${action}`, options).catch(closed);
    const answer = await reply.json().catch(() => ({ error: "Something went wrong. The terminal says what." }));
    if (!reply.ok) throw new Error(answer.error);
    return answer;
  }

  function complain(error) {
    part("trouble").hidden = !error;
    part("trouble").firstChild.textContent = error?.message ?? "";
  }

  async function act(action, move) {
    if (busy) return;
    busy = true;
    clearTimeout(timer);
    try {
      const before = state?.view.at;
      state = await ask(action, action === "state" ? undefined : { at: before, move });
      complain(null);
      show(action !== "state" && state.view.at !== before);
    } catch (error) {
      complain(error);
    }
    busy = false;
  }

  // The pace

  const yours = () => state.view.turn?.seat === YOU;

  function pause(step) {
    const ms = step?.fault ? 2500 : step?.winner !== undefined ? 1400 : step?.drawn ? 900 : step?.question === "draw" ? 250 : 650;
    return ms / part("speed").value;
  }

  // A move that has just been made stays on the table for a while. Then the table settles for what comes next.
  function show(fresh) {
    const { hand, turn } = state.view;
    const step = hand.steps.at(-1);
    const lingers = fresh && step && (step.winner !== undefined || !turn);
    draw(!lingers, fresh);
    if (turn && !yours()) timer = setTimeout(() => act("advance"), pause(step));
    else if (lingers) timer = setTimeout(() => (turn ? sweep() : draw(true, false)), pause(step));
  }

  // The table

  const centre = document.getElementById("replay-centre");
  const sweep = () => centre.replaceChildren();

  function draw(settled, fresh) {
    const { view } = state;
    const { hand, turn } = view;
    felt ??= pikkTable({ ...view, you: YOU });
    hand.dealt[YOU].sort((a, b) => SUIT_ORDER.indexOf(a[1]) - SUIT_ORDER.indexOf(b[1]));
    const scored = settled && !turn;
    const move = hand.steps.length - (scored ? 0 : 1);
    const step = hand.steps[move];
    // The server's templates have escaped these.
    const outcome = state.outcome && Object.assign(html("span", ""), { innerHTML: state.outcome });
    if (settled || turn) part("sheet").innerHTML = state.sheet;
    part("sheet").querySelector(".sheet-scroller")?.scrollTo(0, 1e6);
    const scores = view.scores.map((score, side) => score - (scored ? 0 : hand.points?.[side] ?? 0));
    const table = felt.show({ hand, number: hand.number, move, step }, { scores, forfeited: view.forfeited, outcome: scored ? outcome : null });
    document.getElementById("replay-hand").textContent = `Hand ${hand.number}`;
    felt.seatNodes.forEach((node, seat) => node.classList.toggle("moving", seat === turn?.seat));
    centre.classList.toggle("still", !fresh);
    if (settled && step?.winner !== undefined) sweep();
    if (turn?.offer) centre.replaceChildren(html("div", "felt-draw", felt.stock(table), felt.labelled(face(turn.offer), "Offer", "Keep it?")));
    if (hand.dealt[YOU].length) showCards(hand.dealt[YOU].filter((card) => table.seats[YOU].held.has(card)));
    showChoices(scored);
    showLastTrick();
    showFaults();
  }

  function button(move, className, ...label) {
    const node = Object.assign(html("button", className, ...label), { type: "button" });
    node.dataset.move = move;
    node.addEventListener("click", () => act("move", move));
    return node;
  }

  function showCards(cards) {
    const { turn, hand } = state.view;
    const choosing = yours() && turn.question === "play";
    const drawn = turn?.question === "draw" ? hand.steps.findLast((step) => step.drawn)?.drawn : null;
    const nodes = cards.map((card) => {
      const legal = choosing && turn.legal.includes(card);
      const node = button(card, "", face(card, choosing && !legal ? "barred" : drawn?.includes(card) ? "fresh" : ""));
      node.setAttribute("aria-label", spoken(card));
      node.disabled = !legal;
      return node;
    });
    felt.seatNodes[YOU].querySelector(".held").replaceChildren(...nodes);
  }

  function command(label, className, action) {
    const node = Object.assign(html("button", className, label), { type: "button" });
    node.addEventListener("click", () => action(node));
    return node;
  }

  function offered(scored) {
    const { turn, over, seats } = state.view;
    const goOn = () => act("advance");
    if (scored && over) {
      const replay = Object.assign(html("a", "", "Replay"), { href: state.replay });
      return ["Game over.", command("Review my game", "primary", review), replay, command("Play again", "", goOn)];
    }
    if (scored) return ["The hand is over.", command("Next hand", "primary", goOn)];
    if (!turn) return [""];
    if (!yours()) return [`Waiting for ${seats[turn.seat]}…`];
    if (turn.question === "bid") return ["Your bid:", ...turn.legal.map((bid) => button(bid, "bid", bid ? `${bid}` : "Nil"))];
    if (turn.question === "blind") return ["You may bid nil blind.", button(false, "", "See my cards"), button(true, "", "Bid nil blind")];
    if (turn.question === "draw") return [`The ${spoken(turn.offer)}:`, button(true, "", "Keep"), button(false, "", "Discard and take the next")];
    return ["Your turn. Choose a card."];
  }

  const choices = () => [...document.querySelectorAll(".play .held button:enabled, #play-choices > *")];

  function showChoices(scored) {
    const [prompt, ...nodes] = offered(scored);
    part("prompt").textContent = prompt;
    part("prompt").classList.toggle("yours", yours());
    part("choices").replaceChildren(...nodes);
    part("hint").disabled = !yours();
    part("hint").hidden = scored;
    // No bid gets the focus, so that one Enter too many after "Next hand" does not bid nil.
    const first = state.view.turn?.question === "bid" ? part("choices") : choices()[0];
    if (document.activeElement !== part("speed")) first?.focus({ preventScroll: true });
  }

  function showLastTrick() {
    const { hand, seats } = state.view;
    const end = hand.steps.findLastIndex((step) => step.winner !== undefined);
    const trick = end < 0 ? [] : hand.steps.slice(end + 1 - seats.length, end + 1);
    const card = ({ seat, move }) => felt.labelled(face(move, seat === trick.at(-1).winner ? "winning" : ""), seats[seat]);
    part("last").hidden = end < 0;
    part("last").lastChild.replaceChildren(...trick.map(card));
  }

  function showFaults() {
    const { hand, seats } = state.view;
    const line = ({ seat, fault }) => html("li", "", html("bdi", "", seats[seat]), `, seat ${seat}: ${fault.detail}.`);
    const lines = hand.steps.filter((step) => step.fault).map(line);
    part("faults").hidden = !lines.length;
    part("faults").lastChild.replaceChildren(...lines);
  }

  // Help from the reviewer

  async function hint() {
    if (part("hint").disabled) return;
    part("hint").disabled = true;
    part("prompt").textContent = `Asking ${reviewer}…`;
    try {
      const { at, move } = await ask("hint", {});
      if (at !== state.view.at) return busy || !yours() ? undefined : act("state");
      const node = choices().find((choice) => choice.dataset.move === `${move}`);
      node.classList.add("hinted");
      node.focus({ preventScroll: true });
      part("prompt").textContent = `${reviewer} would ${felt.wish(state.view.turn.question, move)}.`;
    } catch (error) {
      complain(error);
    }
  }

  async function review(node) {
    const { replay } = state;
    node.disabled = true;
    node.textContent = "Reviewing…";
    try {
      await ask("review", {});
      location.assign(replay);
    } catch (error) {
      complain(error);
    }
  }

  // Controls

  part("hint").addEventListener("click", hint);
  part("trouble").querySelector("button").addEventListener("click", () => act("state"));
  part("speed").value = sessionStorage.getItem("pikk-speed") ?? "1";
  part("speed").addEventListener("change", () => sessionStorage.setItem("pikk-speed", part("speed").value));
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target === part("speed")) return;
    const nodes = choices();
    const [across, at] = [{ ArrowLeft: -1, ArrowRight: 1 }[key], nodes.indexOf(target)];
    const typed = nodes.find((node) => node.dataset.move === key);
    if (across) nodes.at(at < 0 ? Math.min(across, 0) : (at + across) % nodes.length)?.focus();
    else if (typed) typed.focus();
    else if (key.toLowerCase() === "h") hint();
    else if (!(event.repeat && key === "Enter")) return; // a key that is held down must not play the whole hand
    event.preventDefault();
  });
  // This also runs when the browser's Back button restores the page.
  addEventListener("pageshow", () => act("state"));
})();
