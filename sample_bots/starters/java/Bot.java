import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.*;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A Spades bot. Change `bid` and `play`: the server below them can stay as it is.
 * A decision is the request's JSON. A card is its rank and then its suit: "QS" is the queen of spades.
 */
public class Bot {
    /** A trick for each ace and king, and for each spade beyond a fair share. */
    static int bid(Json decision) {
        List<String> cards = decision.get("cards").texts();
        int honours = 0, spades = 0;
        for (String card : cards) {
            if (rank(card) >= KING) honours++;
            if (suit(card) == 'S') spades++;
        }
        return Math.max(1, honours + Math.max(0, spades - cards.size() / 4));
    }

    /** Win as cheaply as possible until the contract is made. After that, a trick is only a bag. */
    static String play(Json decision) {
        List<String> legal = decision.get("legal").texts().stream().sorted(Comparator.comparing(Bot::cost)).toList();
        List<String> trick = decision.get("trick").get("cards").texts();
        if (tricksNeeded(decision) <= 0) return legal.get(0);
        if (trick.isEmpty()) return Collections.max(legal, Comparator.comparing(Bot::rank));
        char led = suit(trick.get(0));
        int best = trick.stream().mapToInt(card -> strength(card, led)).max().getAsInt();
        boolean partnerPlayed = decision.get("rules").get("players").number() == 4 && trick.size() >= 2;
        if (partnerPlayed && strength(trick.get(trick.size() - 2), led) == best) return legal.get(0);
        return legal.stream().filter(card -> strength(card, led) > best).findFirst().orElse(legal.get(0));
    }

    /** With two players: keep the card on offer, or take the next one unseen? */
    static boolean draw(Json decision) {
        String offer = decision.get("offer").text();
        return suit(offer) == 'S' || rank(offer) >= KING;
    }

    /** Under a house rule: bid nil before seeing the cards? */
    static boolean blind(Json decision) {
        return false;
    }

    static final int KING = 11;

    static int rank(String card) { return "23456789TJQKA".indexOf(card.charAt(0)); }

    static char suit(String card) { return card.charAt(1); }

    static int cost(String card) { return rank(card) + (suit(card) == 'S' ? 13 : 0); }

    static int strength(String card, char led) { return suit(card) == led || suit(card) == 'S' ? cost(card) : -1; }

    static int tricksNeeded(Json decision) {
        List<Json> bids = decision.get("bids").items(), won = decision.get("tricks_won").items();
        int sides = decision.get("scores").items().size(), needed = 0;
        for (int seat = decision.get("seat").number() % sides; seat < bids.size(); seat += sides) {
            needed += bids.get(seat).number() - won.get(seat).number();
        }
        return needed;
    }

    public static void main(String[] arguments) throws IOException {
        // Without this, each reply can stall for 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        String host = System.getenv().getOrDefault("HOST", "127.0.0.1");
        int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8080"));
        HttpServer server = HttpServer.create(new InetSocketAddress(host, port), 0);
        server.createContext("/", Bot::serve);
        server.start();
        System.out.println("Listening on http://" + host + ":" + port);
    }

    static void serve(HttpExchange exchange) throws IOException {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        try {
            switch (exchange.getRequestURI().getPath()) {
                case "/" -> reply(exchange, 200, "{\"protocol\": 1, \"players\": [2, 3, 4]}");
                case "/bid" -> reply(exchange, 200, "{\"bid\": " + bid(Json.parse(body)) + "}");
                case "/play" -> reply(exchange, 200, "{\"card\": \"" + play(Json.parse(body)) + "\"}");
                case "/draw" -> reply(exchange, 200, "{\"keep\": " + draw(Json.parse(body)) + "}");
                case "/blind" -> reply(exchange, 200, "{\"blind\": " + blind(Json.parse(body)) + "}");
                default -> reply(exchange, 404, "{\"error\": \"There is no such path.\"}");
            }
        } catch (RuntimeException error) {
            error.printStackTrace();
            reply(exchange, 500, "{\"error\": \"The bot's output has the stack trace.\"}");
        }
    }

    static void reply(HttpExchange exchange, int status, String json) throws IOException {
        byte[] body = json.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    /** Just enough JSON for the referee's requests, as the JDK has none. Escapes in a text stay as they came. */
    record Json(String text, List<Json> items, Map<String, Json> fields) {
        // Commas and colons match nothing, and so are skipped like spaces.
        static final Pattern TOKEN = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\[\\]{}]|[\\w.+-]+");

        Json get(String field) { return fields.get(field); }

        int number() { return Integer.parseInt(text); }

        boolean isTrue() { return text.equals("true"); }

        boolean isNull() { return text.equals("null"); }

        List<String> texts() { return items.stream().map(Json::text).toList(); }

        static Json parse(String body) {
            return read(new ArrayDeque<>(TOKEN.matcher(body).results().map(MatchResult::group).toList()));
        }

        static Json read(Deque<String> tokens) {
            String token = tokens.pop();
            String text = token.startsWith("\"") ? token.substring(1, token.length() - 1) : token;
            Json json = new Json(text, new ArrayList<>(), new HashMap<>());
            if (token.equals("[")) {
                while (!tokens.element().equals("]")) json.items.add(read(tokens));
                tokens.pop();
            } else if (token.equals("{")) {
                while (!tokens.element().equals("}")) json.fields.put(read(tokens).text, read(tokens));
                tokens.pop();
            }
            return json;
        }
    }
}
