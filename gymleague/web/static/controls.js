// A form for an action of several elements: a list or a box for each choice, a slider for each value.

import { make } from "./elements.js";

function choice({ label, options, names, switch: isSwitch }, before) {
  if (isSwitch) {
    const checked = (options.includes(before) ? before : options[0]) === 1;
    return [make("input", { type: "checkbox", ariaLabel: label, checked, disabled: options.length < 2 })];
  }
  const list = make("select", { ariaLabel: label });
  options.forEach((option, index) => list.add(new Option(names[index], option, false, option === before)));
  return [list];
}

// Builds a number field, whose value is sent, after a slider if the value has both bounds.
function value({ label, low, high, whole }, before) {
  const bounded = low !== null && high !== null;
  const middle = bounded ? Number(((low + high) / 2).toPrecision(6)) : 0;
  const inside = (at) => Math.min(Math.max(whole ? Math.round(at) : at, low ?? -Infinity), high ?? Infinity);
  const range = { min: low ?? "", max: high ?? "", step: whole ? 1 : "any", value: inside(before ?? middle) };
  const number = make("input", { type: "number", ariaLabel: label, required: true, ...range });
  if (!bounded) return [number];
  const slider = make("input", { type: "range", ariaLabel: `${label}, slider`, ...range });
  const digits = Math.min(Math.max(2 - Math.floor(Math.log10(high - low)), 0), 20);
  slider.oninput = () => {
    const at = slider.valueAsNumber;
    number.value = inside(at === low || at === high ? at : Number(at.toFixed(digits)));
  };
  number.oninput = () => (slider.value = number.value);
  return [slider, number];
}

const valueOf = (field) => Number(field.type === "checkbox" ? field.checked : field.value);
const valuesOf = (form) => [...form.querySelectorAll(".control > :last-child")].map(valueOf);

// `shown` is the form on the page, if any. It is reused if its controls match; otherwise its values are copied.
export function controlsForm(controls, shown, play) {
  const key = JSON.stringify(controls);
  if (shown?.dataset.key === key) return shown;
  const earlier = shown ? valuesOf(shown) : [];
  const before = earlier.length === controls.length ? earlier : [];
  const rows = controls.map((control, index) =>
    make(
      "div",
      { className: "control" },
      make("span", {}, control.label),
      ...(control.options ? choice : value)(control, before[index]),
    ),
  );
  const form = make("form", {}, make("div", {}, ...rows), make("button", { className: "primary" }, "Play"));
  form.dataset.key = key;
  form.onsubmit = (event) => {
    event.preventDefault();
    play(valuesOf(form));
  };
  return form;
}
