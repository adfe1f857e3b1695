// Conveniences only: every form works without them.
"use strict";

{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  for (const button of all("[data-copy]")) {
    const field = document.getElementById(button.dataset.copy);
    button.hidden = false;
    field.addEventListener("focus", () => field.select());
    button.addEventListener("click", async () => {
      field.select();
      // A classroom's site is often plain HTTP, where there is no `navigator.clipboard`.
      const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
      button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
      await pause(2000);
      button.textContent = "Copy";
    });
  }

  for (const button of all("[data-print]")) {
    button.hidden = false;
    button.addEventListener("click", () => print());
  }

  for (const master of all("[data-all]")) {
    const boxes = all(`input[name="${master.dataset.all}"]`);
    const reflect = () => {
      master.checked = boxes.every((box) => box.checked);
      master.indeterminate = !master.checked && boxes.some((box) => box.checked);
    };
    master.closest("label").hidden = false;
    master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
    boxes.forEach((box) => box.addEventListener("change", reflect));
    reflect();
  }

  for (const field of all("input[name=time_zone]")) {
    field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
  }

  // A second click would post again, and lose the secrets that the first reply shows only once.
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    pause(5000).then(() => (form.ariaBusy = null));
  });

  for (const menu of all("[data-previews] select")) {
    menu.addEventListener("change", () => menu.form.requestSubmit(menu.form.elements.preview));
  }

  for (const line of all("[data-estimate]")) {
    const form = line.closest("form");
    let asked = 0;
    const estimate = async (delay) => {
      const turn = ++asked;
      await pause(delay);
      if (turn !== asked) return;
      const body = new URLSearchParams(new FormData(form));
      const reply = await fetch(line.dataset.estimate, { method: "POST", body }).catch(() => null);
      const sentence = reply?.ok ? await reply.text() : "The duration could not be estimated.";
      if (turn !== asked) return;
      if (line.dataset.shown !== sentence) line.innerHTML = line.dataset.shown = sentence;
      // A sample bot that is ticked for the first time has yet to qualify, so the answer can still change.
      if (reply?.ok && delay < 8000) estimate(Math.max(1000, 2 * delay));
    };
    form.elements.estimate.remove();
    form.addEventListener("input", () => estimate(250));
    estimate(0);
  }

  const takeParts = (fresh) => {
    for (const part of all("[data-follows]")) {
      part.replaceChildren(...(fresh.getElementById(part.id)?.childNodes ?? []));
    }
  };
  let following = 0;
  const followVerdicts = async () => {
    const turn = ++following;
    while (document.querySelector("[data-checking]")) {
      await pause(1000);
      const reply = await fetch(location.href).catch(() => null);
      if (reply?.status === 401) return;
      if (!reply?.ok) continue;
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (turn !== following) return;
      if (fresh.querySelectorAll("[data-checking]").length !== all("[data-checking]").length) takeParts(fresh);
    }
  };
  followVerdicts();
  document.addEventListener("submitted", ({ detail: fresh }) => {
    takeParts(fresh);
    followVerdicts();
  });
}
