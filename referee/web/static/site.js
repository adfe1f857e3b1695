// Shows times in the viewer's zone, marks a team's own rows, and keeps a live page up to date.
// Every page reads well without it.
"use strict";
(() => {
  const POLL_MS = 2000;
  const PATIENCE_MS = 15000;
  const clock = new Intl.DateTimeFormat(undefined, {
    day: "numeric", month: "short", year: "numeric", hour: "numeric", minute: "2-digit",
  });

  function localise(root) {
    for (const time of root.querySelectorAll("time[datetime]")) {
      const moment = new Date(time.dateTime);
      if (isNaN(moment)) continue;
      time.textContent = clock.format(moment);
      time.title = moment.toString();
    }
  }

  function markOurs(root) {
    const ours = [...document.querySelectorAll("[data-our-bot]")].map(({ dataset }) => dataset.ourBot);
    for (const row of root.querySelectorAll("[data-bot]")) {
      if (ours.includes(row.dataset.bot)) row.classList.add("ours");
    }
  }

  // Changes only what differs, so that the scroll of the page and of each table stays where it is.
  function morph(shown, wanted) {
    if (shown.isEqualNode(wanted)) return;
    if (shown.nodeName !== wanted.nodeName) return shown.replaceWith(wanted);
    if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.nodeValue = wanted.nodeValue);
    for (const name of shown.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    }
    const before = [...shown.childNodes];
    const after = [...wanted.childNodes];
    after.forEach((node, index) => (index < before.length ? morph(before[index], node) : shown.append(node)));
    for (const node of before.slice(after.length)) node.remove();
  }

  // A bot that changes rank takes the focus with it, so that Enter opens the bot that was chosen.
  function keepingFocus(change) {
    const address = document.activeElement?.getAttribute("href");
    const links = () => [...document.links].filter((link) => link.getAttribute("href") === address);
    const section = document.activeElement?.closest("section");
    change();
    if (!address || document.activeElement?.getAttribute("href") === address) return;
    (links().find((link) => section?.contains(link)) ?? links()[0])?.focus({ preventScroll: true });
  }

  function show(html) {
    const parsed = document.createElement("template");
    parsed.innerHTML = html;
    localise(parsed.content);
    markOurs(parsed.content);
    keepingFocus(() => {
      for (const part of [...parsed.content.children]) morph(document.getElementById(part.id), part);
    });
  }

  // `notice` says where to ask, and is shown while the site does not answer.
  async function follow(notice) {
    let version = `W/"${notice.dataset.version}"`;
    for (;;) {
      await new Promise((wake) => setTimeout(wake, POLL_MS));
      if (document.hidden) continue;
      try {
        const reply = await fetch(notice.dataset.live, {
          headers: { "If-None-Match": version },
          signal: AbortSignal.timeout(PATIENCE_MS),
        });
        const state = reply.headers.get("Pikk-State");
        if ([401, 403].includes(reply.status) || (state && state !== notice.dataset.state)) {
          return location.reload();
        }
        if (state && reply.ok) {
          show(await reply.text());
          version = reply.headers.get("ETag");
        }
        notice.hidden = Boolean(state);
      } catch {
        notice.hidden = false;
      }
    }
  }

  localise(document);
  markOurs(document);
  document.querySelectorAll("[data-live]").forEach(follow);
})();
