// A Spades bot. Change `bid` and `play`: the server below them can stay as it is.
// A decision is the request's JSON. A card is its rank and then its suit: "QS" is the queen of spades.

// A trick for each ace and king, and for each spade beyond a fair share.
function bid({ cards }) {
  const honours = cards.filter((card) => "AK".includes(card[0])).length;
  const spades = cards.filter((card) => card[1] === "S").length;
  return Math.max(1, honours + Math.max(0, spades - Math.floor(cards.length / 4)));
}

// Win as cheaply as possible until the contract is made. After that, a trick is only a bag.
function play(decision) {
  const legal = [...decision.legal].sort((a, b) => cost(a) - cost(b));
  const trick = decision.trick.cards;
  if (tricksNeeded(decision) <= 0) return legal[0];
  if (trick.length === 0) return legal.reduce((a, b) => (rank(b) > rank(a) ? b : a));
  const led = trick[0][1];
  const best = Math.max(...trick.map((card) => strength(card, led)));
  const partnerWins = decision.rules.players === 4 && trick.length >= 2 && strength(trick.at(-2), led) === best;
  if (partnerWins) return legal[0];
  return legal.find((card) => strength(card, led) > best) ?? legal[0];
}

// With two players: keep the card on offer, or take the next one unseen?
function draw({ offer }) {
  return offer[1] === "S" || "AK".includes(offer[0]);
}

// Under a house rule: bid nil before seeing the cards?
function blind(decision) {
  return false;
}

const rank = (card) => "23456789TJQKA".indexOf(card[0]);
const cost = (card) => rank(card) + (card[1] === "S" ? 13 : 0);
const strength = (card, led) => (card[1] === led || card[1] === "S" ? cost(card) : -1);

function tricksNeeded({ seat, scores, bids, tricks_won }) {
  let needed = 0;
  for (let ours = seat % scores.length; ours < bids.length; ours += scores.length) {
    needed += bids[ours] - tricks_won[ours];
  }
  return needed;
}

const routes = {
  "GET /": () => ({ protocol: 1, players: [2, 3, 4] }),
  "POST /bid": (decision) => ({ bid: bid(decision) }),
  "POST /play": (decision) => ({ card: play(decision) }),
  "POST /draw": (decision) => ({ keep: draw(decision) }),
  "POST /blind": (decision) => ({ blind: blind(decision) }),
};

function answer(request, body) {
  const route = routes[`${request.method} ${request.url.split("?")[0]}`];
  if (!route) return [404, { error: "There is no such path." }];
  try {
    return [200, route(JSON.parse(body || "null"))];
  } catch (error) {
    console.error(error);
    return [500, { error: String(error) }];
  }
}

function serve(request, response) {
  let body = "";
  request.setEncoding("utf8");
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const [status, value] = answer(request, body);
    response.statusCode = status;
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(value));
  });
}

const host = process.env.HOST || "127.0.0.1";
const port = Number(process.env.PORT || 8080);
// This form of import works whether or not a package.json makes the file a module.
import("node:http").then((http) => {
  http.createServer(serve).listen(port, host, () => console.log(`Listening on http://${host}:${port}`));
});
