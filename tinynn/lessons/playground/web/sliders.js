// A slider and a field for each parameter.

import { element, onNumber, setField } from "./dom.js";
import { roundedUp, shortest } from "./format.js";

export class Sliders {
  constructor(container, onChange, onChoose) {
    this.container = container;
    this.onChange = onChange;
    this.onChoose = onChoose;
  }

  show(engine, chosen) {
    if (this.layout !== engine.layout) this.#build(engine.layout);
    const largest = Math.max(...engine.parameters.map(Math.abs));
    const fits = largest < this.reach && this.reach <= 50 * Math.max(largest, 1);
    if (!fits && !this.dragging) this.reach = roundedUp(Math.max(2, 2 * largest));
    this.rows.forEach(({ row, slider, field }, i) => {
      const value = engine.parameters[i];
      row.classList.toggle("chosen", i === chosen);
      Object.assign(slider, { min: -this.reach, max: this.reach, step: this.reach / 100, value });
      setField(field, Math.abs(value) < 1000 ? Number(value.toPrecision(4)) : Math.round(value));
      field.title = shortest(value);
    });
    if (chosen !== this.chosen) this.#scrollTo(this.rows[chosen].row);
    this.chosen = chosen;
  }

  #build(layout) {
    this.layout = layout;
    this.reach = 0; // the sliders run from minus this to this
    this.rows = layout.map(({ name }, i) => {
      const id = `parameter-${i}`;
      const slider = element("input", { type: "range", ariaLabel: name });
      const limits = { min: -1e9, max: 1e9, step: "any", required: true };
      const field = element("input", { type: "number", id, ...limits });
      const label = element("label", { htmlFor: id }, name);
      const row = element("div", { className: "slider" }, label, slider, field);
      const change = (value) => this.onChange(i, value);
      slider.addEventListener("input", () => {
        this.dragging = true; // until it is let go, its scale must stay
        change(slider.valueAsNumber);
      });
      // A drag that ends where it began gives no change event.
      for (const event of ["change", "pointerup", "pointercancel"]) {
        slider.addEventListener(event, () => {
          this.dragging = false;
          this.onChoose(i);
        });
      }
      onNumber(field, change);
      row.addEventListener("focusin", () => this.onChoose(i));
      return { row, slider, field };
    });
    this.container.replaceChildren(...this.rows.map(({ row }) => row));
  }

  /** Scrolls the list alone. scrollIntoView would move the page too. */
  #scrollTo(row) {
    const [inner, outer] = [row, this.container].map((each) => each.getBoundingClientRect());
    this.container.scrollTop += Math.min(0, inner.top - outer.top);
    this.container.scrollTop += Math.max(0, inner.bottom - outer.bottom);
  }
}
