// Builds the controls and figures for the content of page.go. Users' text enters the page as text nodes alone.

const byId = id => document.getElementById(id);
const {program, parameters, views, outside, coverage} = JSON.parse(byId("content").textContent);
const engine = compile(program);

const MAX_CARDS = 24; // a longer vector is drawn as a curve
const SWEEP_POINTS = 21, SLICE_MILLISECONDS = 6;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// predict runs the model for a value of each parameter, which for a menu is the position of the choice.
function predict(point) {
  parameters.forEach(({node, at, choices}, i) =>
    engine.values[node].set(choices?.map((_, choice) => +(choice === point[i])) ?? [point[i]], at));
  engine.run();
}

// read returns a copy of some values of a view, with the ends of their error bars or of their spread if it has those.
function read({node, roles}, positions) {
  const pick = from => Float64Array.from(positions, at => engine.values[from][at]), values = pick(node);
  if ("lower" in roles) return {values, lower: pick(roles.lower), upper: pick(roles.upper)};
  if (!("spread" in roles)) return {values};
  const spread = pick(roles.spread);
  return {values, lower: values.map((v, i) => v - spread[i]), upper: values.map((v, i) => v + spread[i])};
}

// Parameters

// valueAt returns the setting at a share of a slider's length, rounded to what the page shows.
function valueAt({low, high, scale}, share) {
  const exact = scale === "log" ? low * (high / low) ** share : low + share * (high - low);
  const change = scale === "log" ? Infinity : (high - low) / 500;
  return Math.min(Math.max(scale === "whole" ? Math.round(exact) : Number(format(exact, change, 3)), low), high);
}

function shareOf({low, high, scale}, value) {
  return (scale === "log" ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low)) || 0;
}

const isBeyond = p => p.value < p.low || p.value > p.high;

// addControl adds a parameter's menu, or its slider and box, and returns the function that shows its value there.
function addControl(p, index) {
  const id = `parameter-${index}`, ariaLabel = p.name;
  const row = element("div", {className: "parameter"}, element("label", {htmlFor: id}, p.name));
  byId("parameters").append(row);
  if (p.choices) {
    const menu = element("select", {id}, ...p.choices.map(text => element("option", {}, text)));
    menu.oninput = () => set(p, menu.selectedIndex);
    row.append(menu);
    return () => menu.selectedIndex = p.value;
  }
  const box = element("input", {id, type: "number", step: p.scale === "whole" ? 1 : "any"});
  const slider = element("input", {type: "range", min: 0, max: 1, ariaLabel, disabled: p.low === p.high});
  slider.step = 1 / (p.scale === "whole" ? Math.min(p.high - p.low, 200) || 1 : 200);
  slider.oninput = () => set(p, valueAt(p, slider.valueAsNumber));
  box.onchange = () => set(p, Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : p.value);
  const ends = [p.low, p.high].map(end => element("small", {}, format(end, (p.high - p.low) / 100, 3)));
  row.append(box, slider, ...ends);
  return () => {
    box.value = format(p.value, 0, 15);
    slider.value = shareOf(p, p.value);
    slider.ariaValueText = p.value;
    row.classList.toggle("beyond", isBeyond(p));
  };
}

function set(p, value) {
  p.value = value;
  p.show();
  for (const other of parameters) other.isStale ||= other !== p;
  sweeping = null;
  frame ||= requestAnimationFrame(redraw);
}

// reset goes to the middle of the sliders, or to a training run if only that is near the data.
function reset() {
  for (const series of [...scalars, ...fields]) series.range = EMPTY;
  const middle = parameters.map(p => valueAt(p, shareOf(p, p.start)));
  const run = digits => parameters.map(p => Number(format(p.typical, (p.high - p.low) / 10 ** digits, digits)));
  const isNear = point => (predict(point), engine.values[outside][0] === 0);
  const start = [middle, run(3), run(7)].find(isNear) ?? middle;
  parameters.forEach((p, i) => {
    p.isStale = true;
    set(p, start[i]);
  });
}

// Figures

// Only the canvases in sight are drawn.
const inSight = new Set(), observer = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) {
    inSight[isIntersecting ? "add" : "delete"](target);
    if (isIntersecting && !frame) target.draw();
  }
});

function addFigure(parent, caption, draw, ...parts) {
  const canvas = element("canvas", {role: "img", ariaLabel: caption, draw: () => draw(canvas)});
  parent.append(element("figure", {}, element("figcaption", {}, caption), ...parts, canvas));
  observer.observe(canvas);
}

// shownRange returns a range that holds a series's present values. It remembers those near the data, so that the axes
// stay still as one drags.
function shownRange(series) {
  const range = widened(series.range, ...Object.values(series.now));
  if (!isFar) series.range = range;
  return range;
}

// A scalar is one number to plot along the parameters, and a field is a curve or a map. Each has a function that
// reads it from the engine, what that gave at the present setting, and a range.
const scalars = [], fields = [];

function addCard(view, channel) {
  const number = element("output", {}), note = element("small", {});
  const scalar = {name: view.channels[channel], read: () => read(view, [channel])};
  const kind = "lower" in view.roles ? `${format(100 * coverage)}% bar: ` : "Models' spread: ";
  scalar.show = () => {
    // The digits show how far the sliders can move the number, and none is much finer than its error bar.
    const {values: [value], lower, upper} = scalar.now, [low, high] = shownRange(scalar);
    const width = lower ? upper[0] - lower[0] : 0, change = Math.max(width / 5, (high - low) / 1000);
    number.textContent = format(value, change);
    number.style.setProperty("--letters", number.textContent.length);
    if (!lower) return;
    const ends = `${format(lower[0], change, 3)} to ${format(upper[0], change, 3)}`;
    const isNarrow = change > width / 5 && width < Math.abs(value) / 20;
    note.textContent = kind + (isNarrow ? `±${format(width / 2, Infinity, 2)}` : ends);
  };
  const draw = canvas => {
    const {values, lower = values, upper = values} = scalar.now;
    drawBar(canvas, values[0], lower[0], upper[0], shownRange(scalar));
  };
  addFigure(byId("numbers"), scalar.name, draw, number, note);
  scalars.splice(byId("numbers").children.length - 1, 0, scalar); // before those of fields
}

// addField shows a channel along its scattered axis or its first two. Any other axis gets a slider.
function addField(view, name, axes, channel, channels) {
  let stride = channels;
  axes = axes.map(axis => ({...axis, index: axis.coordinates.length >> 1}));
  for (const axis of [...axes].reverse()) {
    axis.stride = stride;
    stride *= axis.coordinates.length;
  }
  const long = axes.filter(axis => axis.coordinates.length > 1);
  const scattered = long.find(axis => Object.keys(axis.positions ?? {}).length > 1);
  const shown = scattered ? [scattered] : long.length ? long.slice(0, 2) : axes.slice(0, 1);
  const others = long.filter(axis => !shown.includes(axis));
  const along = (starts, axis) => starts.flatMap(start => axis.coordinates.map((_, i) => start + i * axis.stride));
  const slice = shown.reduce(along, [channel]);
  const field = {read() {
    const start = others.reduce((sum, axis) => sum + axis.index * axis.stride, 0);
    return read(view, slice.map(at => start + at));
  }};
  const directions = scattered ? Object.entries(scattered.positions) : shown.map(a => [a.name, a.coordinates]);
  const names = directions.map(([text]) => text), [xs, ys] = directions.map(([, coordinates]) => coordinates);
  const draw = canvas => ys
    ? drawMap(canvas, {xs, ys, names, values: field.now.values, isScattered: scattered}, shownRange(field))
    : drawCurve(canvas, {xs, name: names[0], ...field.now}, shownRange(field));
  addFigure(byId("fields"), view.isInput ? `${name} (input)` : name, draw, ...others.map(sliceControl));
  fields.push(field);
  if (!view.isInput) scalars.push({name: `Largest value of ${name}`, read: () => largest(view, channel, channels)});
}

function largest(view, channel, channels) {
  const values = engine.values[view.node];
  let most = -Infinity;
  for (let at = channel; at < values.length; at += channels) most = Math.max(most, values[at]);
  return {values: [most]};
}

function sliceControl(axis) {
  const slider = element("input", {type: "range", max: axis.coordinates.length - 1}), text = element("small", {});
  slider.value = axis.index;
  const show = () => text.textContent = `at ${axis.name} = ${format(axis.coordinates[axis.index])}`;
  slider.oninput = () => {
    axis.index = slider.valueAsNumber;
    show();
    frame ||= requestAnimationFrame(redraw);
  };
  show();
  return element("label", {}, text, slider);
}

function addView(view) {
  const {name, axes, channels} = view;
  if (axes) {
    channels.forEach((text, channel) => addField(view, text, axes, channel, channels.length));
  } else if (channels.length > MAX_CARDS) {
    addField(view, name, [{name: "component", coordinates: [...channels.keys()]}], 0, 1);
  } else {
    channels.forEach((_, channel) => addCard(view, channel));
  }
}

// addSweeps adds the plots of a scalar along each parameter, which are made when they are first opened.
function addSweeps(scalar, index) {
  const plots = element("div", {className: "plots"});
  const details = element("details", {}, element("summary", {}, scalar.name), plots);
  const draw = (canvas, p) => {
    if (!p.sweep) return;
    const curve = {...p.sweep[index], choices: p.choices, isLog: p.scale === "log", isStale: p.isStale};
    curve.mark = [p.value, scalar.now.values[0]];
    drawCurve(canvas, curve, widened(shownRange(scalar), curve.values, curve.lower, curve.upper));
  };
  details.ontoggle = () => {
    if (!plots.children.length) swept.forEach(p => addFigure(plots, p.name, canvas => draw(canvas, p)));
  };
  details.open = index === 0 || scalars.length * swept.length <= 60;
  byId("sweeps").append(details);
}

// Updates

let frame = 0, timer = 0, isFar = false, sweeping = null, nextSwept = 0;

// redraw shows the prediction at the present setting.
function redraw() {
  frame = 0;
  predict(parameters.map(p => p.value));
  const hasFailed = views.some(view => !engine.values[view.node].every(Number.isFinite));
  const beyond = parameters.filter(isBeyond).map(p => p.name).join(", ");
  isFar = hasFailed || engine.values[outside][0] !== 0;
  document.body.classList.toggle("far", isFar);
  const cause = beyond ? `Out of range: ${beyond}.` : "No run was like this setting.";
  let sign = "✓ Near the runs that the model learned from.";
  if (isFar) sign = `⚠ Far from the data: do not trust these results. ${cause}`;
  if (hasFailed) sign = "✕ The model has no prediction for this setting.";
  if (byId("sign").textContent !== sign) byId("sign").textContent = sign;
  for (const series of [...scalars, ...fields]) series.now = series.read();
  showResults();
  timer ||= setTimeout(continueSweeps);
}

function showResults() {
  for (const scalar of scalars) scalar.show?.();
  for (const canvas of inSight) canvas.draw();
}

// sweep computes every scalar along a parameter, and pauses after each prediction.
function* sweep(p) {
  const shares = Array.from({length: SWEEP_POINTS}, (_, i) => i / (SWEEP_POINTS - 1));
  const xs = [...p.choices?.keys() ?? new Set(shares.map(share => valueAt(p, share)))];
  const far = [], curves = scalars.map(() => ({xs, far}));
  for (const x of xs) {
    predict(parameters.map(other => other === p ? x : other.value));
    far.push(engine.values[outside][0]);
    scalars.forEach((scalar, i) => {
      const parts = scalar.read();
      for (const name in parts) (curves[i][name] ??= []).push(parts[name][0]);
      if (!isFar) scalar.range = widened(scalar.range, ...Object.values(parts));
    });
    yield;
  }
  Object.assign(p, {sweep: curves, isStale: false});
}

// continueSweeps works on the stale parameters in turn, for so short a time that dragging stays smooth.
function continueSweeps() {
  timer = 0;
  if (frame) return;
  const start = performance.now();
  let hasNews = false;
  while (swept.some(p => p.isStale)) {
    if (performance.now() - start > SLICE_MILLISECONDS) {
      timer = setTimeout(continueSweeps);
      break;
    }
    while (!sweeping) {
      const p = swept[nextSwept++ % swept.length];
      if (p.isStale) sweeping = sweep(p);
    }
    if (sweeping.next().done) [sweeping, hasNews] = [null, true];
  }
  if (hasNews) showResults();
}

const swept = parameters.filter(p => p.low < p.high);
parameters.forEach((p, index) => p.show = addControl(p, index));
views.forEach(addView);
scalars.forEach(addSweeps);
byId("reset").onclick = reset;
onresize = () => frame ||= requestAnimationFrame(redraw);
reset();
