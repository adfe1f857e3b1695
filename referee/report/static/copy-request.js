// Copies the request of the decision that the viewer shows.
(function copier() {
  "use strict";
  const curl = (question, body) =>
    `curl -H 'Content-Type: application/json' --data-binary '${body.replaceAll("'", "'\\''")}' "http://127.0.0.1:\${PORT:-8080}/${question}"`;

  async function copy(promised) {
    try {
      // Safari allows a write only during the click, so it is handed the promise.
      const blob = promised.then((text) => new Blob([text], { type: "text/plain" }));
      blob.catch(() => {});
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    } catch {
      // A site on plain HTTP, as in a classroom, has no navigator.clipboard.
      const text = await promised;
      const fill = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      document.addEventListener("copy", fill);
      const copied = document.execCommand("copy");
      document.removeEventListener("copy", fill);
      if (!copied) throw new Error("The browser refused.");
    }
  }

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest(".replay-sent [data-copy]");
    if (!button) return;
    const { href, dataset: { question } } = document.getElementById("replay-request");
    const body = fetch(href).then((reply) => (reply.ok ? reply.text() : Promise.reject(new Error(reply.statusText))));
    const label = (button.dataset.label ??= button.textContent);
    const text = button.dataset.copy === "curl" ? body.then((json) => curl(question, json)) : body;
    button.textContent = await copy(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 1500);
  });
})();
