// Buttons, menus, the slider and the form. Their elements outlive frames, and so keep the focus.

function makeButton(send) {
  const element = make("button", { type: "button" });
  element.update = (button) => {
    element.textContent = button.label;
    element.ariaDisabled = String(!button.enabled); // a `disabled` button would lose the focus
    // One that is disabled now may not be by the time that the clicks before it are answered.
    element.onclick = () => send(button.do, button.value, () => element.ariaDisabled !== "true");
  };
  return element;
}

function makeMenu(send) {
  const [title, select] = [make("span"), make("select")];
  const element = make("label", {}, title, select);
  element.update = (menu, isSettled) => {
    title.textContent = menu.label;
    select.name = menu.do;
    whenChanged(select, menu.choices, () => lines(menu.choices.map(([, words]) => words), "option"));
    const chosen = menu.choices.findIndex(([value]) => value === menu.chosen);
    if (isSettled) select.selectedIndex = chosen;
    const submit = () => send(menu.do, menu.choices[select.selectedIndex][0]);
    // On a closed menu a letter or an arrow changes the choice, which must not play a move until Enter.
    let isBrowsing = false;
    select.onkeydown = (event) => {
      isBrowsing = Boolean(menu.confirm);
      setTimeout(() => (isBrowsing = false));
      if (menu.confirm && event.key === "Enter" && select.selectedIndex !== chosen) {
        event.preventDefault();
        submit();
      }
    };
    select.onkeypress = select.onkeydown;
    select.onchange = () => isBrowsing || (menu.confirm && select.selectedIndex === chosen) || submit();
  };
  return element;
}

function makeSlider(send) {
  const element = make("input", { type: "range", min: 0, ariaLabel: "move" });
  element.oninput = () => send("go", element.valueAsNumber);
  element.update = ({ value, last }, isSettled) => {
    element.max = last;
    if (isSettled) element.value = value;
  };
  return element;
}

// Makes `row` hold an element for each of `controls`: a maker, a key and a description.
function fillRow(row, controls, send, isSettled) {
  const keys = controls.map(([, key]) => key);
  for (const child of [...row.children]) if (!keys.includes(child.key)) child.remove();
  controls.forEach(([maker, key, description], index) => {
    const kept = [...row.children].find((child) => child.key === key);
    const element = kept ?? Object.assign(maker(send), { key });
    if (row.children[index] !== element) row.insertBefore(element, row.children[index] ?? null);
    element.update(description, isSettled || !kept);
  });
}

function buttonControls(buttons, place) {
  return buttons.filter(({ at }) => at === place).map((button) => [makeButton, button.label, button]);
}

function barControls(frame) {
  return [
    ...buttonControls(frame.buttons, "bar"),
    ...(frame.slider ? [[makeSlider, "slider", frame.slider]] : []),
    ...frame.menus.map((menu) => [makeMenu, menu.do, menu]),
  ];
}

function setupForm(fields, send) {
  const inputs = fields.map(({ name, choices, chosen }) => {
    const options = choices.map(([value, words]) => make("option", { selected: value === chosen }, words));
    return choices.length ? make("select", { name }, ...options) : make("input", { name, type: "number", value: chosen });
  });
  const valueOf = ({ choices }, input) => (choices.length ? choices[input.selectedIndex][0] : input.valueAsNumber);
  const values = () => Object.fromEntries(fields.map((field, index) => [field.name, valueOf(field, inputs[index])]));
  const rows = fields.map(({ name, meaning }, index) =>
    make("label", {}, make("span", {}, name.replaceAll("_", " ")), inputs[index], make("small", {}, meaning)),
  );
  return [...rows, make("button", { type: "button", onclick: () => send("new", values()) }, "Start")];
}
