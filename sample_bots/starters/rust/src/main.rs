//! A Spades bot. Change `bid` and `play`: the server below them can stay as it is.
//! A decision is the request's JSON. A card is its rank and then its suit: "QS" is the queen of spades.

use serde_json::{json, Value};
use std::{env, error::Error, panic};
use tiny_http::{Header, Response, Server};

/// A trick for each ace and king, and for each spade beyond a fair share.
fn bid(decision: &Value) -> usize {
    let held = cards(&decision["cards"]);
    let honours = held.iter().filter(|card| rank(card) >= KING).count();
    let spades = held.iter().filter(|card| suit(card) == "S").count();
    (honours + spades.saturating_sub(held.len() / 4)).max(1)
}

/// Win as cheaply as possible until the contract is made. After that, a trick is only a bag.
fn play(decision: &Value) -> &str {
    let mut legal = cards(&decision["legal"]);
    legal.sort_by_key(|card| cost(card));
    let trick = cards(&decision["trick"]["cards"]);
    if tricks_needed(decision) <= 0 {
        return legal[0];
    }
    if trick.is_empty() {
        return legal.into_iter().max_by_key(|card| rank(card)).unwrap();
    }
    let led = suit(trick[0]);
    let best = trick.iter().map(|card| strength(card, led)).max().unwrap();
    let partner_played = decision["rules"]["players"] == 4 && trick.len() >= 2;
    if partner_played && strength(trick[trick.len() - 2], led) == best {
        return legal[0];
    }
    let winner = legal.iter().find(|card| strength(card, led) > best);
    winner.unwrap_or(&legal[0])
}

/// With two players: keep the card on offer, or take the next one unseen?
fn draw(decision: &Value) -> bool {
    let offer = decision["offer"].as_str().unwrap();
    suit(offer) == "S" || rank(offer) >= KING
}

/// Under a house rule: bid nil before seeing the cards?
fn blind(_decision: &Value) -> bool {
    false
}

const KING: i32 = 11;

fn cards(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap();
    items.iter().filter_map(Value::as_str).collect()
}

fn rank(card: &str) -> i32 {
    "23456789TJQKA".find(&card[..1]).unwrap() as i32
}

fn suit(card: &str) -> &str {
    &card[1..]
}

fn cost(card: &str) -> i32 {
    rank(card) + if suit(card) == "S" { 13 } else { 0 }
}

fn strength(card: &str, led: &str) -> i32 {
    if suit(card) == led || suit(card) == "S" {
        cost(card)
    } else {
        -1
    }
}

fn tricks_needed(decision: &Value) -> i64 {
    let number = |value: &Value| value.as_i64().unwrap();
    let sides = decision["scores"].as_array().unwrap().len();
    let side = number(&decision["seat"]) as usize % sides;
    (side..number(&decision["rules"]["players"]) as usize)
        .step_by(sides)
        .map(|seat| number(&decision["bids"][seat]) - number(&decision["tricks_won"][seat]))
        .sum()
}

fn answer(path: &str, decision: &Value) -> (u16, Value) {
    match path {
        "/" => (200, json!({"protocol": 1, "players": [2, 3, 4]})),
        "/bid" => (200, json!({"bid": bid(decision)})),
        "/play" => (200, json!({"card": play(decision)})),
        "/draw" => (200, json!({"keep": draw(decision)})),
        "/blind" => (200, json!({"blind": blind(decision)})),
        _ => (404, json!({"error": "There is no such path."})),
    }
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let host = env::var("HOST").unwrap_or("127.0.0.1".into());
    let port: u16 = env::var("PORT").unwrap_or("8080".into()).parse()?;
    let server = Server::http((host.as_str(), port))?;
    let json_type: Header = "Content-Type: application/json".parse().unwrap();
    println!("Listening on http://{host}:{port}");
    for mut request in server.incoming_requests() {
        let decision: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap_or_default();
        // A panic is printed and costs one move, and the server carries on.
        let (status, reply) = panic::catch_unwind(|| answer(path, &decision))
            .unwrap_or((500, json!({"error": "The bot's output has the panic."})));
        let response = Response::from_string(reply.to_string())
            .with_status_code(status)
            .with_header(json_type.clone());
        request.respond(response).ok(); // the referee may hang up at any time
    }
    Ok(())
}
