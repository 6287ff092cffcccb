// Finding and making elements. Text only ever enters the page as text, never as HTML.

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Gives a <select> these [value, label] pairs. */
export function setOptions(select, pairs) {
  select.replaceChildren(...pairs.map(([value, label]) => element("option", { value }, label)));
}

/** Leaves equal text alone, or a screen reader would read it out again. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Shows a value in a field, unless somebody is half way through typing another. */
export function setField(field, value) {
  if (!field.dataset.typing) field.value = value;
}

/** Calls `change` with each valid number that is entered in a field. */
export function onNumber(field, change) {
  field.addEventListener("input", () => (field.dataset.typing = "yes"));
  field.addEventListener("blur", () => delete field.dataset.typing);
  field.addEventListener("change", () => {
    if (!field.reportValidity()) return;
    delete field.dataset.typing;
    change(field.valueAsNumber);
  });
}
