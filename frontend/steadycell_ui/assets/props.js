// Changing a component from a script.
(function (steadycell) {
  // Dash throws when the component is not there: the page has changed, or is not yet filled in.
  function propsOf(id) {
    try {
      return dash_component_api.getLayout(id).props;
    } catch {
      return undefined;
    }
  }

  // Dash announces unchanged values too, so two controls that follow each other would never rest.
  steadycell.set = function (id, props) {
    const old = propsOf(id);
    const changes = Object.entries(props).filter(([name, value]) => (old?.[name] ?? null) !== (value ?? null));
    if (old && changes.length) dash_clientside.set_props(id, Object.fromEntries(changes));
  };
})((window.steadycell ??= {}));
