// What is on the screen is drawn first; see `in_turn` in browser.py.
(function (steadycell) {
  const QUIET_CHECKS = 4;
  let turns = 0;

  function isOnScreen(element) {
    const { top, bottom } = element.getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  }

  steadycell.turnOf = async function (id) {
    const element = document.getElementById(id);
    for (let quiet = 0; element?.isConnected && !isOnScreen(element) && quiet < QUIET_CHECKS; ) {
      await steadycell.pause(120);
      const busy = document.querySelector("#page [data-dash-is-loading], .dash-graph--pending");
      quiet = busy ? 0 : quiet + 1;
    }
    return ++turns;
  };
})((window.steadycell ??= {}));
