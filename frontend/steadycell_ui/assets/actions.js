// Buttons and forms with data-action run a Python function; see components/actions.py.
(function (steadycell) {
  const NO_ANSWER = "The server did not answer as it should. Check the connection and try again.";
  let serial = 0;
  let answer = null;
  let givingUp = null;
  let queue = Promise.resolve();

  // One at a time: Dash drops a callback's answer when the callback is called again.
  function send(name, target, values) {
    const start = (resolve) => {
      answer = resolve;
      steadycell.set("action", { data: { name, target, values, serial: ++serial } });
    };
    return (queue = queue.then(() => new Promise(start)));
  }

  steadycell.settle = function (outcome, acting) {
    clearTimeout(givingUp);
    if (outcome?.serial === serial) answer(outcome);
    else if (!acting) givingUp = setTimeout(answer, 3000, { error: NO_ANSWER });
  };

  steadycell.act = async function (name, target, values = {}) {
    let outcome;
    while ((outcome = await send(name, target, values)).pending) await steadycell.pause(500);
    if (outcome.error) throw new Error(outcome.error);
  };

  async function run(element, values) {
    if (element.ariaBusy === "true") return;
    const place = element.querySelector(".form-error");
    place?.replaceChildren();
    element.ariaBusy = "true";
    try {
      await steadycell.act(element.dataset.action, JSON.parse(element.dataset.target), values);
    } catch (error) {
      if (place) place.textContent = error.message;
      else steadycell.complain(error);
    }
    element.ariaBusy = null;
  }

  document.addEventListener("click", function ({ target }) {
    const button = target.closest("button[data-action]");
    if (button) run(button);
    if (target.closest("[data-close-dialog]")) steadycell.set("dialog", { opened: false });
  });

  document.addEventListener("submit", function (event) {
    event.preventDefault();
    run(event.target, Object.fromEntries(new FormData(event.target, event.submitter)));
  });
})((window.steadycell ??= {}));
