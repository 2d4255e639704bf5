// The words that the kernels use, in CUDA C++.

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define FUNCTION __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define BARRIER __syncthreads()
#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll 8")
typedef unsigned long long wide;

#if __CUDA_ARCH__ >= 900
// A kernel is launched while those before it still run. It waits for them here, and then lets the next be launched.
#define BEGIN asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")
#else
#define BEGIN
#endif

#if __CUDA_ARCH__ >= 800
#define ASYNCHRONOUS_COPIES
#define END_COPIES asm volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

FUNCTION void copy(float *to, const float *from, int run, bool exists) {
  const unsigned place = __cvta_generic_to_shared(to);
  if (run == 4) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(from), "r"(exists ? 16 : 0));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(place), "l"(from), "r"(exists ? 4 : 0));
  }
}
#endif

#if __CUDA_ARCH__ >= 800
#define TENSOR_CORES

// Tensor cores read 11 bits of a number. So x is split into high + low, with 11 bits each.
FUNCTION void split(float x, unsigned *high, unsigned *low) {
  *high = (__float_as_uint(x) + 0x1000) & 0xffffe000;
  *low = __float_as_uint(x - __uint_as_float(*high));
}

FUNCTION void mma(float *sum, const unsigned *a, const unsigned *b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// This is common.c's multiply as three products: a·b = low·high + high·low + high·high, to single precision.
// Tensor cores round their sums towards zero, so each 8 terms start from zero and are added outside.
FUNCTION void multiply(float *sums, int down, int across, const float *a, int a_row, int a_term, const float *b,
                       int b_column, int b_term) {
  const int group = THREAD % 32 / 4, member = THREAD % 4;
  unsigned a_high[4][4], a_low[4][4], b_high[2], b_low[2];
  UNROLL for (int i = 0; i < down; i++) {
    UNROLL for (int e = 0; e < 4; e++) {
      split(a[(16 * i + e % 2 * 8 + group) * a_row + (e / 2 * 4 + member) * a_term], &a_high[i][e], &a_low[i][e]);
    }
  }
  UNROLL for (int j = 0; j < across; j++) {
    UNROLL for (int e = 0; e < 2; e++) {
      split(b[(8 * j + group) * b_column + (e * 4 + member) * b_term], &b_high[e], &b_low[e]);
    }
    UNROLL for (int i = 0; i < down; i++) {
      float sum[4] = {0, 0, 0, 0};
      mma(sum, a_low[i], b_high);
      mma(sum, a_high[i], b_low);
      mma(sum, a_high[i], b_high);
      UNROLL for (int e = 0; e < 4; e++) sums[(i * across + j) * 4 + e] += sum[e];
    }
  }
}
#endif
