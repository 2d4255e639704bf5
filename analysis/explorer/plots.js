// Draws on canvases. A range is [low, high].

const BLUE = "#0072b2", PALE_BLUE = "#0072b233", ORANGE = "#b3400a", GREY = "#566372", LIGHT_GREY = "#e3e8ee";

// format writes a number with the digits that show a change of the given size, and with at least so many. It has an
// exponent if a number of the given size needs one.
function format(value, change = Infinity, least = 4, size = Math.abs(value)) {
  if (!Number.isFinite(value)) return "–";
  const needed = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(change || Infinity)) + 1;
  const rounded = Number(value.toPrecision(Math.min(Math.max(needed, least), 17)));
  return rounded && (size >= 1e7 || size < 1e-3) ? rounded.toExponential().replace("+", "") : String(rounded);
}

// widened returns the range that also holds the finite values of some lists.
function widened([low, high], ...lists) {
  for (const list of lists) {
    for (const value of list ?? []) {
      if (!Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return [low, high];
}
const EMPTY = [Infinity, -Infinity];

// A scale maps a range to the pixels from start to end, and has about so many round ticks.
function scale([low, high], start, end, count, isLog = false) {
  if (!(low <= high)) [low, high] = [0, 1];
  const least = 1e-12 * Math.abs(low) || 1e-300;
  if (high - low < least) [low, high] = [low - (Math.abs(low) / 100 || 1), high + (Math.abs(low) / 100 || 1)];
  const warp = isLog ? Math.log10 : value => value, from = warp(low), length = warp(high) - from;
  const rough = length / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = isLog ? Math.ceil(rough) : power * [1, 2, 5, 10].find(factor => factor * power * 1.4 >= rough);
  const ticks = [], size = Math.max(-low, high);
  for (let n = Math.ceil(from / step - 1e-9); n * step <= from + length * (1 + 1e-9); n++) {
    const value = isLog ? 10 ** (n * step) : n * step;
    ticks.push([value, isLog ? format(value) : format(value, step, 1, size)]);
  }
  return Object.assign(value => start + (warp(value) - from) / length * (end - start), {ticks, start, end});
}

// blank returns a canvas's cleared context, in CSS pixels, and its size.
function blank(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, g = canvas.getContext("2d");
  const pixels = [width, height].map(length => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
    g.font = "11px system-ui, sans-serif";
    g.textBaseline = "middle";
  }
  g.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  g.clearRect(0, 0, width, height);
  g.globalAlpha = 1;
  return [g, width, height];
}

function label(g, text, x, y, align) {
  g.fillStyle = GREY;
  g.textAlign = align;
  g.fillText(text, x, y);
}

function dot(g, x, y, radius, colour) {
  g.fillStyle = colour;
  g.beginPath();
  g.arc(x, y, radius, 0, 2 * Math.PI);
  g.fill();
}

const widthOfTicks = (g, {ticks}) => Math.max(20, ...ticks.map(([, text]) => g.measureText(text).width)) + 8;

// shortened cuts a text to a width.
function shortened(g, text, width) {
  const letters = [...text];
  while (g.measureText(letters.join("")).width > width) letters.splice(-2, 2, "…");
  return letters.join("");
}

// drawTicks leaves out any along x that would overlap.
function drawTicks(g, x, y, xName) {
  for (const [value, text] of y.ticks) label(g, text, x.start - 6, y(value), "right");
  let free = -Infinity;
  for (const [value, text] of x.ticks) {
    const half = g.measureText(text).width / 2;
    const centre = Math.min(Math.max(x(value), half), g.canvas.clientWidth - half);
    if (centre - half < free) continue;
    label(g, text, centre, y.start + 11, "center");
    free = centre + half + 4;
  }
  if (xName) label(g, xName, (x.start + x.end) / 2, y.start + 26, "center");
}

// drawCurve plots values over xs, with a band if it has a lower and an upper edge. It dashes the line where far is
// above 0. Choices name the xs, which are then not joined.
function drawCurve(canvas, {xs, values, lower, upper, far, choices, isLog, name, mark, isStale}, range) {
  const [g, width, height] = blank(canvas);
  const y = scale(range, height - (name ? 34 : 20), 8, Math.max(3, height / 55)), left = widthOfTicks(g, y);
  const span = choices ? [-0.5, xs.length - 0.5] : widened(EMPTY, xs);
  const x = scale(span, left, width - 14, Math.max(3, (width - left) / 70), isLog);
  if (choices) x.ticks = choices.map((text, i) => [i, shortened(g, text, Math.max(x(1) - x(0) - 5, 30))]);
  g.fillStyle = LIGHT_GREY;
  for (const [value] of y.ticks) g.fillRect(x.start, Math.round(y(value)), x.end - x.start, 1);
  drawTicks(g, x, y, name);
  if (mark) dot(g, x(mark[0]), y(mark[1]), 4.5, "#1c2530");
  g.globalAlpha = isStale ? 0.4 : 1;
  g.fillStyle = PALE_BLUE;
  if (choices) {
    if (lower) xs.forEach((at, i) => g.fillRect(x(at) - 6, y(upper[i]), 12, y(lower[i]) - y(upper[i])));
    xs.forEach((at, i) => dot(g, x(at), y(values[i]), 3, far?.[i] > 0 ? ORANGE : BLUE));
    return;
  }
  if (lower) {
    g.beginPath();
    xs.forEach((at, i) => g.lineTo(x(at), y(upper[i])));
    for (let i = xs.length - 1; i >= 0; i--) g.lineTo(x(xs[i]), y(lower[i]));
    g.fill();
  }
  g.lineWidth = 2;
  for (const isFar of [false, true]) {
    const isDrawn = i => i > 0 && (far?.[i - 1] > 0 || far?.[i] > 0) === isFar;
    g.strokeStyle = isFar ? ORANGE : BLUE;
    g.setLineDash(isFar ? [4, 3] : []);
    g.beginPath();
    xs.forEach((at, i) => isDrawn(i) ? g.lineTo(x(at), y(values[i])) : g.moveTo(x(at), y(values[i])));
    g.stroke();
  }
}

// drawBar shows a value and its error bar within a range.
function drawBar(canvas, value, lower, upper, range) {
  const [g, width, height] = blank(canvas), x = scale(range, 5, width - 5, 1);
  g.fillStyle = LIGHT_GREY;
  g.fillRect(0, height / 2 - 2, width, 4);
  g.fillStyle = "#7fb8d8";
  g.fillRect(x(lower), height / 2 - 4, x(upper) - x(lower), 8);
  dot(g, x(value), height / 2, 4.5, BLUE);
}

// The colours of matplotlib's viridis, as [red, green, blue, alpha] in 256 steps.
const VIRIDIS = [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
const palette = new Uint8ClampedArray(4 * 256).map((_, i) => {
  const position = (i >> 2) / 256 * (VIRIDIS.length - 1), below = Math.floor(position), t = position - below;
  const part = colour => colour >> 16 - 8 * (i % 4) & 255;
  return i % 4 === 3 ? 255 : (1 - t) * part(VIRIDIS[below]) + t * part(VIRIDIS[below + 1]);
});
const cssColour = level => `rgb(${palette.subarray(4 * level, 4 * level + 3)})`;
const PIXELS = 192, picture = new ImageData(PIXELS, PIXELS);
const easel = Object.assign(document.createElement("canvas"), {width: PIXELS, height: PIXELS});

// drawMap colours values[i·ys.length + j] at (xs[i], ys[j]), or values[i] at (xs[i], ys[i]) if they are scattered.
function drawMap(canvas, {xs, ys, names, values, isScattered}, range) {
  const [g, width, height] = blank(canvas), spans = [xs, ys].map(list => widened(EMPTY, list));
  const left = widthOfTicks(g, scale(spans[1], 0, 1, 4)), right = widthOfTicks(g, scale(range, 0, 1, 5)) + 26;
  let w = width - left - right, h = height - 54;
  // Axes of like lengths are taken to have the same unit, so that shapes stay true.
  const aspect = (spans[0][1] - spans[0][0]) / (spans[1][1] - spans[1][0]);
  if (aspect > 1 / 5 && aspect < 5) [w, h] = [Math.min(w, h * aspect), Math.min(h, w / aspect)];
  const start = left + (width - left - right - w) / 2, top = 20 + (height - 54 - h) / 2;
  const x = scale(spans[0], start, start + w, Math.max(3, w / 70)), y = scale(spans[1], top + h, top, 4);
  const levels = values.map(scale(range, 0, 255, 1));
  if (isScattered) {
    const radius = Math.min(Math.max(0.6 * Math.sqrt(w * h / xs.length), 1.5), 8);
    levels.forEach((level, i) => level >= 0 && dot(g, x(xs[i]), y(ys[i]), radius, cssColour(level | 0)));
  } else {
    paint(levels, xs, ys);
    g.drawImage(easel, start, top, w, h);
  }
  drawTicks(g, x, y, names[0]);
  label(g, names[1], start - left, top - 14, "left");
  const bar = scale(range, top + h, top, 5), colours = g.createLinearGradient(0, bar.start, 0, bar.end);
  for (let level = 0; level < 256; level += 17) colours.addColorStop(level / 255, cssColour(level));
  g.fillStyle = colours;
  g.fillRect(x.end + 14, top, 12, h);
  for (const [value, text] of bar.ticks) label(g, text, x.end + 31, bar(value), "left");
}

// paint interpolates levels of the palette from a grid to the easel.
function paint(levels, xs, ys) {
  const columns = cellsOf(xs), rows = cellsOf(ys).reverse(), n = ys.length;
  const colours = new Uint32Array(palette.buffer), pixels = new Uint32Array(picture.data.buffer);
  for (let column = 0; column < PIXELS; column++) {
    const i = columns[column] | 0, s = columns[column] - i;
    for (let row = 0; row < PIXELS; row++) {
      const j = rows[row] | 0, t = rows[row] - j, at = i * n + j;
      const before = levels[at] + t * (levels[at + 1] - levels[at]);
      const after = levels[at + n] + t * (levels[at + n + 1] - levels[at + n]);
      const level = before + s * (after - before);
      pixels[row * PIXELS + column] = level >= 0 ? colours[Math.min(level, 255) | 0] : 0;
    }
  }
  easel.getContext("2d").putImageData(picture, 0, 0);
}

// cellsOf returns the position of each pixel's centre among increasing coordinates, as an index with a fraction.
function cellsOf(coordinates) {
  let cell = 0;
  return new Float64Array(PIXELS).map((_, pixel) => {
    const x = coordinates[0] + (pixel + 0.5) / PIXELS * (coordinates.at(-1) - coordinates[0]);
    while (coordinates[cell + 1] < x) cell++;
    return cell + (x - coordinates[cell]) / (coordinates[cell + 1] - coordinates[cell]);
  });
}
