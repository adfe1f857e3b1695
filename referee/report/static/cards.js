// Draws playing cards as SVG. A page loads this before any script that uses `pikkCards`.
const pikkCards = (function () {
  "use strict";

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

  return { html, face, back, spoken };
})();
