// Making elements. Children that are strings become text, never markup.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The one way in for markup: a picture that Python has drawn and escaped.
function parseSvg(markup) {
  return make("template", { innerHTML: markup }).content.querySelector("svg") ?? makeSvg("svg", {});
}

function lines(texts, tag = "div") {
  return texts.map((text) => make(tag, {}, text));
}

// Rebuilds only when `value` has changed, so that what a person is in the middle of using stays put.
function whenChanged(element, value, build) {
  const json = JSON.stringify(value);
  if (element.builtFrom !== json) element.replaceChildren(...build());
  element.builtFrom = json;
}

// marimo puts a widget in a shadow root, which has its own record of the focus.
function focusedIn(element) {
  const focused = element.getRootNode().activeElement;
  return element.contains(focused) ? focused : null;
}
