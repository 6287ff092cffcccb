// The buttons, menus and fields: what each does to the session, and what each shows of it.

import { byId, element, onNumber, setField, setOptions, setText } from "./dom.js";
import { ACTIVATIONS, MOST_HIDDEN } from "./engine.js";
import { rounded, withCommas } from "./format.js";

const SHORTCUTS = { r: "reset", b: "back", s: "step", p: "run" };
const OWN_DATA = "own";
const PASTED_HINT =
  "Run. If one neuron is not enough, add hidden ones. Then tick Hold out: is the model as good " +
  "on rows that it has not seen?";

const radio = (name, value) => document.querySelector(`[name="${name}"][value="${value}"]`);

/** What a click on the plot does: "low", "high" or "erase". */
export function chosenTool() {
  return document.querySelector('[name="tool"]:checked').value;
}

export class Controls {
  /** `changed` is called after every change to the session. */
  constructor(session, lessons, changed) {
    this.session = session;
    this.lessons = lessons;
    this.changed = changed;
    this.#connectLessons();
    this.#connectTransport();
    this.#connectSettings();
    this.#connectSetup();
  }

  #on(target, event, action) {
    target.addEventListener(event, () => {
      action(target);
      this.changed();
    });
  }

  #connectLessons() {
    const entries = Object.entries(this.lessons);
    entries.forEach(([lesson, { state }], i) => {
      const isFreePlay = i === entries.length - 1;
      const button = element(
        "button",
        { value: lesson },
        isFreePlay ? lesson : `${i + 1} ${lesson}`,
      );
      this.#on(button, "click", () => this.session.open({ ...state, lesson }));
      byId("lessons").append(button);
    });
  }

  #connectTransport() {
    const { session } = this;
    this.#on(byId("reset"), "click", () => session.rewind(0));
    this.#on(byId("back"), "click", () => session.rewind(session.run.steps - 1));
    this.#on(byId("step"), "click", () => session.step());
    this.#on(byId("run"), "click", () => session.toggle());
    this.#on(byId("speed"), "change", ({ value }) => (session.speed = Number(value)));
    document.addEventListener("keydown", (event) => {
      const isTyping = event.target.closest('dialog, select, [type="number"]');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const key = event.key.toLowerCase();
      if (Object.hasOwn(SHORTCUTS, key)) byId(SHORTCUTS[key]).click();
    });
  }

  #connectSettings() {
    const { session } = this;
    for (const method of ["forward", "backprop"]) {
      this.#on(radio("method", method), "change", () => session.setSettings({ method }));
    }
    for (const name of ["rate", "eps"]) {
      const slider = byId(`${name}-slider`); // its value is the power of ten
      const sliderValue = () => Number((10 ** slider.valueAsNumber).toPrecision(2));
      // During a run only the end of a drag counts, or the run would gain a stage in every frame.
      this.#on(slider, "input", () => {
        this.dragged = name;
        byId(name).value = sliderValue();
        if (!session.running) session.setSettings({ [name]: sliderValue() });
      });
      for (const event of ["change", "pointerup", "pointercancel"]) {
        this.#on(slider, event, () => {
          if (this.dragged) session.setSettings({ [name]: sliderValue() });
          this.dragged = null;
        });
      }
      onNumber(byId(name), (value) => {
        session.setSettings({ [name]: value });
        this.changed();
      });
    }
    this.#on(byId("trainBias"), "change", ({ checked }) =>
      session.setSettings({ trainBias: checked }),
    );
    this.#on(byId("chosen"), "change", ({ value }) => (session.chosen = Number(value)));
    this.#on(byId("row"), "input", (field) => {
      if (field.checkValidity()) session.row = field.valueAsNumber - 1;
    });
  }

  #connectSetup() {
    const { session } = this;
    const tables = Object.entries(session.tables).map(([name, { label }]) => [name, label]);
    setOptions(byId("data"), [...tables, [OWN_DATA, "Your own"]]);
    byId("data").lastChild.disabled = true; // only a click or a paste leads there
    const counts = Array.from({ length: MOST_HIDDEN }, (_, i) => [i + 1, `${i + 1} hidden`]);
    setOptions(byId("hidden"), [[0, "One neuron"], ...counts]);
    const sloped = ACTIVATIONS.filter((name) => name !== "step");
    setOptions(
      byId("activation"),
      sloped.map((name) => [name, name]),
    );
    setOptions(
      byId("output"),
      ACTIVATIONS.map((name) => [name, name]),
    );

    this.#on(byId("data"), "change", ({ value }) => session.setData(value));
    this.#on(byId("hidden"), "change", ({ value }) => session.setSetup({ hidden: Number(value) }));
    for (const name of ["activation", "output"]) {
      this.#on(byId(name), "change", ({ value }) => session.setSetup({ [name]: value }));
    }
    for (const name of ["scale", "holdOut"]) {
      this.#on(byId(name), "change", ({ checked }) => session.setSetup({ [name]: checked }));
    }
    this.#on(byId("shuffle"), "click", () => session.randomise());
  }

  /** What only the user changes. Setting it in every frame would disturb an open menu. */
  showChoices() {
    this.#showLesson();
    this.#showSetup();
    this.#showSettings();
    this.#showTools();
  }

  /** What a step changes. */
  showProgress() {
    const { run, engine, isBusy } = this.session;
    setText(byId("run"), isBusy ? "Pause" : "Run");
    setText(byId("steps"), withCommas(run.steps));
    setText(byId("passes"), withCommas(run.passes));
    setText(byId("loss"), engine.data.trainingRows ? rounded(run.loss) : "none");
    setText(byId("held-out-loss"), rounded(run.heldOutLosses[run.steps]));
    // A button that was really disabled would lose the keyboard's focus.
    byId("reset").ariaDisabled = byId("back").ariaDisabled = run.steps === 0;
    byId("step").ariaDisabled = byId("run").ariaDisabled = !run.canLearn;
  }

  #showLesson() {
    const { lesson, speed } = this.session;
    setText(byId("hint"), lesson === null ? PASTED_HINT : this.lessons[lesson].hint);
    for (const button of byId("lessons").children) {
      const isNew = button.value === lesson && button.ariaCurrent !== "true";
      if (isNew) byId("lessons").scrollLeft = button.offsetLeft - byId("lessons").clientWidth / 3;
      button.ariaCurrent = button.value === lesson;
    }
    byId("speed").value = speed;
  }

  #showSetup() {
    const { setup, data, layout } = this.session.engine;
    byId("data").value = typeof setup.data === "string" ? setup.data : OWN_DATA;
    for (const name of ["hidden", "activation", "output"]) byId(name).value = setup[name];
    for (const name of ["scale", "holdOut"]) byId(name).checked = setup[name];
    byId("activation").hidden = byId("then").hidden = setup.hidden === 0;
    byId("bias-switch").hidden = setup.hidden > 0;
    byId("copy-python").disabled = data.trainingRows === 0;
    setText(byId("loss-title"), setup.scale && !data.table.classes ? "Loss, scaled" : "Loss");
    byId("held-out").hidden = data.heldOutRows === 0;
    if (this.layout !== layout)
      setOptions(
        byId("chosen"),
        layout.map(({ name }, i) => [i, name]),
      );
    this.layout = layout;
    byId("chosen").value = this.session.chosen;
    byId("row").max = data.trainingRows;
    if (document.activeElement !== byId("row")) byId("row").value = this.session.row + 1;
  }

  #showSettings() {
    const { settings } = this.session.run;
    const isBackprop = settings.method === "backprop";
    radio("method", settings.method).checked = true;
    for (const name of ["rate", "eps"]) {
      const slider = byId(`${name}-slider`);
      slider.ariaValueText = settings[name];
      if (this.dragged === name) continue;
      slider.value = Math.log10(settings[name]);
      setField(byId(name), settings[name]);
    }
    byId("eps").disabled = byId("eps-slider").disabled = isBackprop;
    byId("trainBias").checked = settings.trainBias;
    byId("close-up-frame").hidden = isBackprop;
    byId("row-switch").hidden = !isBackprop;
  }

  #showTools() {
    const { inputs, table } = this.session.engine.data;
    const [low, high] = table.classes ?? ["low", "high"];
    const inPlane = inputs === 2;
    setText(byId("tool-low"), `Add ${low}`);
    setText(byId("tool-high"), inPlane ? `Add ${high}` : "Add a point");
    byId("tool-high").classList.toggle("marker", inPlane);
    byId("tool-high").classList.toggle("square", table.classes !== null);
    byId("tool-low").parentElement.hidden = !inPlane;
    if (!inPlane && chosenTool() === "low") radio("tool", "high").checked = true;
  }
}
