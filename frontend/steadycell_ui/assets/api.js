// Requests that go straight to the REST API, with the session's cookie.
(function (steadycell) {
  steadycell.apiUrl = function (path) {
    const config = JSON.parse(document.getElementById("_dash-config").textContent);
    return `${config.requests_pathname_prefix}api/v1${path}`;
  };

  // A refusal becomes an error with the server's message and status.
  steadycell.request = async function (url, options) {
    const response = await fetch(url, options);
    if (response.ok) return response;
    const body = await response.json().catch(() => ({}));
    const message = body.message ?? `The server answered ${response.status} ${response.statusText}.`;
    throw Object.assign(new Error(message), { status: response.status });
  };

  steadycell.notify = function (message, options = {}) {
    const closeButtonProps = { "aria-label": "Dismiss" };
    const notification = { action: "show", id: message, message, autoClose: false, closeButtonProps };
    steadycell.set("notifications", { sendNotifications: [{ ...notification, ...options }] });
  };

  steadycell.complain = (error) => steadycell.notify(error.message, { color: "red" });

  steadycell.pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
})((window.steadycell ??= {}));
