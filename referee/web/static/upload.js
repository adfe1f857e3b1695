// Sends a bot's file with a progress bar. Without this, the form posts as any other does.
"use strict";

for (const meter of document.querySelectorAll("[data-upload]")) {
  const form = meter.closest("form");
  const bar = meter.querySelector("progress");
  const words = meter.querySelector("span");
  const button = form.querySelector("button");
  const megabytes = (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 });
  // That the version is submitted, and after it any league that it missed.
  const outcome = "main > .notice-good, main > .notice-good + .notice-bad";
  const stay = (event) => event.preventDefault();

  const sending = (on) => {
    meter.hidden = !on;
    button.disabled = on;
    (on ? addEventListener : removeEventListener)("beforeunload", stay);
  };

  const refuse = (sentence) => {
    const notice = Object.assign(document.createElement("p"), {
      className: "notice notice-bad refusal", role: "alert", tabIndex: -1, textContent: sentence,
    });
    form.prepend(notice);
    notice.focus();
  };

  const answered = (reply) => {
    const page = reply.response;
    if (reply.status === 200 && page?.querySelector("main > .notice-good")) {
      document.querySelector("main").prepend(...page.querySelectorAll(outcome));
      document.querySelector("main > .notice-good + .notice-bad")?.scrollIntoView({ block: "center" });
      form.elements.file.value = "";
      return document.dispatchEvent(new CustomEvent("submitted", { detail: page }));
    }
    const sentence = page?.querySelector(".refusal, .empty [role=alert]")?.textContent;
    refuse(sentence ?? `The upload did not get through${reply.status ? ` (status ${reply.status})` : ""}. Try it again.`);
  };

  form.addEventListener("submit", (event) => {
    const file = form.elements.file.files[0];
    if (form.elements.source.value !== "file" || !file) return;
    event.preventDefault();
    event.stopPropagation();
    document.querySelectorAll(`.refusal, ${outcome}`).forEach((notice) => notice.remove());
    if (file.size > meter.dataset.upload) {
      return refuse(`The file takes ${megabytes(file.size)} MB, and the limit is ${megabytes(meter.dataset.upload)} MB.`);
    }
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = loaded / total;
      words.textContent = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)} MB` : "Checking the file…";
    };
    request.onloadend = () => {
      sending(false);
      answered(request);
    };
    request.open("POST", form.action);
    request.responseType = "document";
    request.send(new FormData(form));
    bar.value = 0;
    words.textContent = "Uploading…";
    sending(true);
  });
}
