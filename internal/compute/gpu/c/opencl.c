// The words that the kernels use, in OpenCL C 1.2.

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define THREAD ((unsigned)get_local_id(0))
#define BLOCK ((unsigned)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define BEGIN
typedef unsigned long wide;

#ifdef ON_PROCESSOR // where unrolling gains little, and takes long to compile
#define UNROLL _Pragma("nounroll")
#define UNROLL_SOME UNROLL
#else
#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll 8")
#endif
