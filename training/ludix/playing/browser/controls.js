// Buttons, menus, the field for moves, the slider and the form. Their elements outlive frames, and so keep the focus.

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
    if (isSettled) select.selectedIndex = menu.choices.findIndex(([value]) => value === menu.chosen);
    select.onchange = () => send(menu.do, menu.choices[select.selectedIndex][0]);
  };
  return element;
}

// Python judges what is typed. A menu would play the nearest of its choices instead.
function makeEntry(send) {
  const [title, list] = [make("span"), make("datalist", { id: `moves-${Math.random().toString(36).slice(2)}` })];
  const asTyped = { autocomplete: "off", autocapitalize: "none", spellcheck: false, enterKeyHint: "go" };
  const input = make("input", { placeholder: "a move…", maxLength: 200, ...asTyped });
  input.setAttribute("list", list.id);
  const element = make("label", {}, title, input, list);
  element.update = (entry) => {
    title.textContent = entry.label;
    input.name = entry.do;
    whenChanged(list, entry.suggestions, () => lines(entry.suggestions, "option"));
    const submit = () => {
      if (input.value.trim()) send(entry.do, input.value);
      input.value = "";
    };
    input.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) submit();
    };
    input.oninput = ({ inputType }) => {
      const isFromTheList = !inputType || inputType === "insertReplacementText";
      if (isFromTheList && entry.suggestions.includes(input.value)) submit();
    };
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
    ...frame.menus.map((menu) => [menu.suggestions ? makeEntry : makeMenu, menu.do, menu]),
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
