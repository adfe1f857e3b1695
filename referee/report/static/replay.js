// Steps through the storyboard that referee/report/replay.py derives. It needs cards.js and table.js.
(function viewer() {
  "use strict";
  if (document.readyState === "loading") return document.addEventListener("DOMContentLoaded", viewer);
  const part = (name) => document.getElementById(`replay-${name}`);
  const all = (selector) => [...document.querySelectorAll(`.replay ${selector}`)];
  if (!part("board")) return;
  const board = JSON.parse(part("board").textContent);
  const felt = pikkTable(board);

  const moments = board.hands.flatMap((hand, index) =>
    Array.from({ length: hand.steps.length + 2 }, (_, n) => ({ hand, number: index + 1, move: n - 1, step: hand.steps[n - 1] })));
  const last = moments.length - 1;
  const forfeitAt = Array.from({ length: board.sides }, (_, side) =>
    board.absent.includes(side) ? 0 : moments.findIndex(({ step }) => step?.forfeits && step.seat % board.sides === side));
  let now = 0;

  const rows = all(".sheet tbody tr");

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
    felt.show(moment, {
      scores: (move === hand.steps.length && hand.scores) || board.hands[number - 2]?.scores,
      forfeited: forfeitAt.map((out) => out >= 0 && now >= out),
      outcome: now === last ? part("outcome") : null,
    });
    // Without spoilers, the page shows only what has happened by this moment.
    const unspoiled = document.documentElement.classList.contains("no-spoilers");
    document.querySelector(".replay").classList.toggle("spoiled", now === last);
    rows.forEach((row, index) => row.classList.toggle("spoiler", index >= number - (move < hand.steps.length)));
    part("hand").textContent = unspoiled ? `Hand ${number}` : `Hand ${number} of ${board.hands.length}`;
    part("scrubber").value = now;
    part("scrubber").setAttribute("aria-valuetext", `Hand ${number}, ${part("phase").textContent}`);
    for (const link of all(".review-mistakes a")) link.setAttribute("aria-current", momentIn(link.hash) === now);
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
    const ms = step?.fault || step?.mistake ? 3000 : !step || step.winner !== undefined ? 1600 : 800;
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
  for (const target of [...rows, ...all(":is(.replay-faults, .review-mistakes) a")]) {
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
  document.addEventListener("spoilers", () => show(now));
  show(momentIn(location.hash));
})();
