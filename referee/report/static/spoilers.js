// Hides the results in replays and lists of games, for those who want to watch first.
// A page loads this in its head, without `defer`, so that no result is drawn even once.
// The choice is kept in the address, because pages that are opened from disk share no storage.
(function spoilers() {
  "use strict";
  const root = document.documentElement;
  const carrying = (address) => {
    const url = new URL(address);
    url.searchParams.set("spoilers", root.classList.contains("no-spoilers") ? "hide" : "show");
    return url;
  };

  function choose(hide) {
    root.classList.toggle("no-spoilers", hide);
    root.classList.toggle("spoilers", !hide);
  }

  function carry() {
    for (const link of document.querySelectorAll("a[data-spoilers], [data-spoilers] a")) link.href = carrying(link.href);
    for (const field of document.querySelectorAll("input[name=spoilers]")) {
      Object.assign(field, { disabled: false, value: carrying(location).searchParams.get("spoilers") });
    }
  }

  const asked = new URLSearchParams(location.search).get("spoilers");
  choose((asked ?? document.currentScript.dataset.default) === "hide");
  document.addEventListener("DOMContentLoaded", () => {
    if (asked) carry();
    for (const box of document.querySelectorAll(".spoiler-switch input")) {
      box.checked = root.classList.contains("no-spoilers");
      box.addEventListener("change", () => {
        choose(box.checked);
        carry();
        history.replaceState(null, "", carrying(location));
        box.blur(); // The keys go back to the replay.
        document.dispatchEvent(new Event("spoilers"));
      });
    }
  });
})();
