"use strict";
// Runs the program of program.go in double precision. Package graph defines its nodes, and package compute the
// operations of its networks.

// compile returns the values of every node, and the function that updates them from those of the input nodes.
function compile(program) {
  const arrays = program.arrays.map(decode);
  const values = [], varies = [], steps = [], networks = [];
  for (const node of program.nodes) {
    const operands = node.operands ?? [];
    const z = node.kind === "constant" ? arrays[node.source] : new Float64Array(node.points * node.channels);
    values.push(z);
    varies.push(node.kind === "input" || operands.some(i => varies[i]));
    if (!operands.length) continue;
    const add = step => varies.at(-1) ? steps.push(step) : step();
    if (node.kind !== "external") {
      const [x, y] = operands.map(i => values[i]), kernel = nodeKernels[node.kind];
      add(() => kernel(z, x, y, node, program.nodes[operands[0]]));
      continue;
    }
    const network = networks[node.source] ??= compileNetwork(program.networks[node.source], arrays);
    if (!network.isCalled) {
      network.isCalled = true;
      add(() => network.run(operands.map(i => [values[i], program.nodes[i].channels])));
    }
    add(() => transpose(z, network.outputs[node.index], node.points));
  }
  return {values, run: () => steps.forEach(step => step())};
}

function decode({width, data}) {
  const text = atob(data), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float64Array(width === 4 ? new Float32Array(bytes.buffer) : bytes.buffer);
}

// Each kernel sets z from x and y. It also gets the node and its first operand, for their shapes. A loop of its own
// for each function lets the browser compile it without calls.
const nodeKernels = {
  add(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = x[i] + y[i]; },
  subtract(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = x[i] - y[i]; },
  multiply(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = x[i] * y[i]; },
  divide(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = x[i] / y[i]; },
  max(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = Math.max(x[i], y[i]); },
  where(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = y[i] > 0 ? x[i] : 0; },
  unless(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = y[i] > 0 ? 0 : x[i]; },
  min(z, x, y) { for (let i = 0; i < z.length; i++) z[i] = Math.min(x[i], y[i]); },
  abs(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.abs(x[i]); },
  exp(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.exp(x[i]); },
  log(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.log(x[i]); },
  sqrt(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.sqrt(x[i]); },
  sinh(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.sinh(x[i]); },
  sin(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.sin(x[i]); },
  atan(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.atan(x[i]); },
  asinh(z, x) { for (let i = 0; i < z.length; i++) z[i] = Math.asinh(x[i]); },
  positive(z, x) { for (let i = 0; i < z.length; i++) z[i] = x[i] > 0 ? x[i] : NaN; },
  take(z, x, _, {picked}) { for (let i = 0; i < z.length; i++) z[i] = x[picked[i]]; },
  pick(z, x, _, {points, channels, picked}, from) {
    for (let p = 0, i = 0; p < points; p++) {
      for (let c = 0; c < channels; c++) z[i++] = x[p * from.channels + picked[c]];
    }
  },
  join(z, x, y, {points, channels}, from) {
    for (let p = 0, i = 0, j = 0, k = 0; p < points; p++) {
      for (let c = 0; c < channels; c++) z[i++] = c < from.channels ? x[j++] : y[k++];
    }
  },
  repeat(z, x, _, {points, channels}, from) {
    const [alongPoints, alongChannels] = stretchedStrides(from);
    for (let p = 0, i = 0; p < points; p++) {
      for (let c = 0; c < channels; c++) z[i++] = x[p * alongPoints + c * alongChannels];
    }
  },
  sum(z, x, _, node, {points, channels}) {
    const [alongPoints, alongChannels] = stretchedStrides(node);
    z.fill(0);
    for (let p = 0, i = 0; p < points; p++) {
      for (let c = 0; c < channels; c++) z[p * alongPoints + c * alongChannels] += x[i++];
    }
  },
  largest(z, x, _, node, {points, channels}) {
    const [alongPoints, alongChannels] = stretchedStrides(node);
    z.fill(-Infinity);
    for (let p = 0, i = 0; p < points; p++) {
      for (let c = 0; c < channels; c++, i++) {
        const at = p * alongPoints + c * alongChannels;
        if (x[i] > z[at]) z[at] = x[i];
      }
    }
  },
  product(z, x, y, {points, channels}, from) {
    z.fill(0);
    for (let p = 0; p < points; p++) {
      for (let k = 0; k < from.channels; k++) {
        const factor = x[p * from.channels + k], row = p * channels, term = k * channels;
        for (let c = 0; c < channels; c++) z[row + c] += factor * y[term + c];
      }
    }
  },
};

// stretchedStrides returns those of a node's points and channels, with 0 for a dimension of size 1.
const stretchedStrides = ({points, channels}) => [points > 1 ? channels : 0, channels > 1 ? 1 : 0];

// transpose sets z to the transpose of x, which has so many columns.
function transpose(z, x, columns) {
  const rows = x.length / columns;
  for (let r = 0; r < rows; r++) {
    for (let c = 0; c < columns; c++) z[c * rows + r] = x[r * columns + c];
  }
}

// compileNetwork returns a network's outputs, [channels][points], and the function that updates them from pairs of
// an input, [points][channels], and its number of channels.
function compileNetwork(network, arrays) {
  const buffers = network.buffers.map(b => arrays[b.array] ?? new Float64Array(b.size));
  const temporaries = buffers.filter((_, i) => network.buffers[i].array < 0);
  const steps = network.ops.map(op => {
    const operands = op.buffers.map((b, i) => buffers[b]?.subarray(op.offsets[i]) ?? new Float64Array(1));
    const loops = op.loops.map(offsetsOf), isWide = loops[1][0].length > 2 && loops[2][0].length > 2;
    const kernel = op.kind === "gelu" ? gelu : isWide ? productInBlocks : product;
    return () => kernel(operands, loops);
  });
  const run = inputs => {
    for (const buffer of temporaries) buffer.fill(0);
    inputs.forEach(([x, channels], i) => transpose(buffers[network.inputs[i]], x, channels));
    for (const step of steps) step();
  };
  return {run, outputs: network.outputs.map(b => buffers[b])};
}

// offsetsOf returns, for each of Dst, A, B and C, its offset at each index of some nested loops.
function offsetsOf(loops) {
  return [0, 1, 2, 3].map(operand => {
    let offsets = Int32Array.of(0);
    for (const {size, strides} of loops ?? []) {
      const outer = offsets;
      offsets = new Int32Array(outer.length * size);
      for (let i = 0; i < offsets.length; i++) offsets[i] = outer[i / size | 0] + i % size * strides[operand];
    }
    return offsets;
  });
}

// product sets z[h,i,j] = c[h,i,j] + Σ_k a[h,i,k]·b[h,k,j]. A name such as ai holds the offsets in a along i.
function product([z, a, b, c], [[zh, ah, bh, ch], [zi, ai, , ci], [zj, , bj, cj], [, ak, bk]]) {
  for (let h = 0; h < zh.length; h++) {
    for (let j = 0; j < zj.length; j++) {
      for (let i = 0; i < zi.length; i++) {
        const row = ah[h] + ai[i], column = bh[h] + bj[j];
        let sum = c[ch[h] + ci[i] + cj[j]];
        for (let k = 0; k < ak.length; k++) sum += a[row + ak[k]] * b[column + bk[k]];
        z[zh[h] + zi[i] + zj[j]] = sum;
      }
    }
  }
}

// productInBlocks is product for 3 rows and 3 columns at a time, which reads a third as much. A block at the edge
// repeats the last row or column, and drops those sums.
function productInBlocks([z, a, b, c], [[zh, ah, bh, ch], [zi, ai, , ci], [zj, , bj, cj], [, ak, bk]]) {
  const lastRow = zi.length - 1, lastColumn = zj.length - 1, sums = new Float64Array(9);
  for (let h = 0; h < zh.length; h++) {
    for (let i = 0; i <= lastRow; i += 3) {
      const row0 = ah[h] + ai[i];
      const row1 = ah[h] + ai[Math.min(i + 1, lastRow)];
      const row2 = ah[h] + ai[Math.min(i + 2, lastRow)];
      for (let j = 0; j <= lastColumn; j += 3) {
        const column0 = bh[h] + bj[j];
        const column1 = bh[h] + bj[Math.min(j + 1, lastColumn)];
        const column2 = bh[h] + bj[Math.min(j + 2, lastColumn)];
        let s00 = 0, s01 = 0, s02 = 0, s10 = 0, s11 = 0, s12 = 0, s20 = 0, s21 = 0, s22 = 0;
        for (let k = 0; k < ak.length; k++) {
          const inA = ak[k], a0 = a[row0 + inA], a1 = a[row1 + inA], a2 = a[row2 + inA];
          const inB = bk[k], b0 = b[column0 + inB], b1 = b[column1 + inB], b2 = b[column2 + inB];
          s00 += a0 * b0; s01 += a0 * b1; s02 += a0 * b2;
          s10 += a1 * b0; s11 += a1 * b1; s12 += a1 * b2;
          s20 += a2 * b0; s21 += a2 * b1; s22 += a2 * b2;
        }
        sums[0] = s00; sums[1] = s01; sums[2] = s02;
        sums[3] = s10; sums[4] = s11; sums[5] = s12;
        sums[6] = s20; sums[7] = s21; sums[8] = s22;
        for (let r = i; r < i + 3 && r <= lastRow; r++) {
          for (let s = j; s < j + 3 && s <= lastColumn; s++) {
            z[zh[h] + zi[r] + zj[s]] = c[ch[h] + ci[r] + cj[s]] + sums[3 * (r - i) + s - j];
          }
        }
      }
    }
  }
}

// The normal distribution function and its density, at steps of 1/64 from −8 to 8. Browsers have no erf, so it comes
// from Φ(x) = 1/2 + φ(x)·Σ x^(2n+1)/(2n+1)!!.
const REACH = 8, STEPS = 64;
const density = new Float64Array(2 * REACH * STEPS + 2).map((_, i) =>
  Math.exp(-0.5 * (i / STEPS - REACH) ** 2) / Math.sqrt(2 * Math.PI));
const distribution = density.map((φ, i) => {
  const x = i / STEPS - REACH;
  let sum = 0;
  for (let n = 1, term = x; sum + term !== sum; n += 2, term *= x * x / n) sum += term;
  return 0.5 + φ * sum;
});

// gelu sets z = a·Φ(a), with Φ interpolated by Hermite's cubics to within 1e-10.
function gelu([z, a], [, [zi, ai]]) {
  for (let i = 0; i < zi.length; i++) {
    const x = a[ai[i]];
    if (!(x > -REACH && x < REACH)) {
      z[zi[i]] = Math.max(x, 0);
      continue;
    }
    const position = (x + REACH) * STEPS, at = position | 0, t = position - at;
    const rise = distribution[at + 1] - distribution[at];
    const bend = (1 - t) * (density[at] / STEPS - rise) + t * (rise - density[at + 1] / STEPS);
    z[zi[i]] = x * (distribution[at] + t * (rise + (1 - t) * bend));
  }
}
