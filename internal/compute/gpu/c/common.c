// The functions that the kernels share.

#define EACH UNROLL for (int v = 0; v < WIDTH; v++)
#define ROLLED _Pragma("unroll 1")

FUNCTION void load(float *run, GLOBAL const float *from, wide stride, int width) {
  UNROLL for (int v = 0; v < width; v++) run[v] = from[v * stride];
}

FUNCTION void store(const float *run, GLOBAL float *to, wide stride, int width) {
  UNROLL for (int v = 0; v < width; v++) to[v * stride] = run[v];
}

FUNCTION void load_vector(float *run, GLOBAL const float *from) {
  const float4 x = *(GLOBAL const float4 *)from;
  run[0] = x.x, run[1] = x.y, run[2] = x.z, run[3] = x.w;
}

FUNCTION void store_vector(const float *run, GLOBAL float *to) {
  float4 x;
  x.x = run[0], x.y = run[1], x.z = run[2], x.w = run[3];
  *(GLOBAL float4 *)to = x;
}

FUNCTION float normal_cdf(float x) { return 0.5f + 0.5f * erf(x * 0.70710678f); }
FUNCTION float gelu(float x) { return x * normal_cdf(x); }
FUNCTION float gelu_slope(float x) { return normal_cdf(x) + x * 0.39894228f * exp(-0.5f * x * x); }

// The rule's scalars are in the order of compute.AdamRule.Scalars.
FUNCTION void adam(float *w, float *m, float *v, float g, GLOBAL const float *rule) {
  const float coupled = rule[0], beta1 = rule[1], rest1 = rule[2], beta2 = rule[3], rest2 = rule[4];
  const float epsilon = rule[5], keep = rule[6], rate = rule[7];
  g += coupled * *w;
  *m = beta1 * *m + rest1 * g;
  *v = beta2 * *v + rest2 * g * g;
  *w = keep * *w - rate * *m / (sqrt(*v) + epsilon);
}

#ifndef ASYNCHRONOUS_COPIES
#define END_COPIES
#define AWAIT_COPIES(pending)

// copy moves a run of 1 or 4 floats to shared memory, or zeros if it does not exist.
FUNCTION void copy(LOCAL float *to, GLOBAL const float *from, int run, bool exists) {
  float values[4] = {0, 0, 0, 0};
  if (exists && run == 4) load_vector(values, from);
  if (exists && run == 1) values[0] = *from;
  UNROLL for (int v = 0; v < run; v++) to[v] = values[v];
}
#endif

// A warp of 32 threads holds fragments of 16 rows and 8 columns. These give the place of a thread's element e, 0 to 3.
FUNCTION int fragment_row(int e) { return THREAD % 32 / 4 + e / 2 * 8; }
FUNCTION int fragment_column(int e) { return THREAD % 4 * 2 + e % 2; }

#ifndef TENSOR_CORES
// multiply adds 8 terms of a·b to a warp's fragments, sums[down][across][4].
FUNCTION void multiply(float *sums, int down, int across, LOCAL const float *a, int a_row, int a_term,
                       LOCAL const float *b, int b_column, int b_term) {
  UNROLL for (int i = 0; i < down; i++) {
    UNROLL for (int j = 0; j < across; j++) {
      UNROLL for (int e = 0; e < 4; e++) {
        const int row = 16 * i + fragment_row(e), column = 8 * j + fragment_column(e);
        float sum = sums[(i * across + j) * 4 + e];
        UNROLL for (int k = 0; k < 8; k++) sum += a[row * a_row + k * a_term] * b[column * b_column + k * b_term];
        sums[(i * across + j) * 4 + e] = sum;
      }
    }
  }
}
#endif
