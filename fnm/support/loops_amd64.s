//go:build !purego

#include "textflag.h"

// These functions use SSE2 alone, which every amd64 processor has.

// WITHIN clears a lane of X0 unless low ≤ x ≤ high there, for the two values at an offset from index AX.
#define WITHIN(offset) \
	MOVUPD offset(SI)(AX*8), X1; \
	MOVUPD offset(R8)(AX*8), X2; \
	MOVUPD offset(R9)(AX*8), X3; \
	CMPPD  X1, X2, $2;           \
	CMPPD  X3, X1, $2;           \
	ANDPD  X2, X1;               \
	ANDPD  X1, X0

// func vectorWithin(x, lows, highs []float64) int
TEXT ·vectorWithin(SB), NOSPLIT, $0-80
	MOVQ    x_base+0(FP), SI
	MOVQ    x_len+8(FP), CX
	MOVQ    lows_base+24(FP), R8
	MOVQ    highs_base+48(FP), R9
	XORQ    AX, AX
	ANDQ    $-8, CX
	JZ      done
	PCMPEQL X0, X0

next:
	WITHIN(0)
	WITHIN(16)
	WITHIN(32)
	WITHIN(48)
	ADDQ     $8, AX
	CMPQ     AX, CX
	JLT      next
	MOVMSKPD X0, DX
	CMPL     DX, $3
	JEQ      done
	XORQ     AX, AX

done:
	MOVQ AX, ret+72(FP)
	RET

// START, TAKE and STORE each serve the two lanes at an offset.
#define START(offset, sum, least, greatest) \
	MOVUPD offset(SI), sum; \
	MOVAPD sum, least;      \
	MOVAPD sum, greatest

#define TAKE(offset, sum, least, greatest) \
	MOVUPD offset(SI)(AX*8), X9; \
	ADDPD  X9, sum;              \
	MINPD  X9, least;            \
	MAXPD  X9, greatest

#define STORE(offset, sum, least, greatest) \
	MOVUPD sum, offset(DI);        \
	MOVUPD least, (48+offset)(DI); \
	MOVUPD greatest, (96+offset)(DI)

// func vectorTotals(totals *[perChannel][lanes]float64, x []float64) int
TEXT ·vectorTotals(SB), NOSPLIT, $0-40
	MOVQ totals+0(FP), DI
	MOVQ x_base+8(FP), SI
	MOVQ x_len+16(FP), CX
	XORQ AX, AX
	SUBQ $6, CX           // the last index at which a group starts
	JLT  done
	START(0, X0, X3, X6)
	START(16, X1, X4, X7)
	START(32, X2, X5, X8)
	JMP  advance

next:
	TAKE(0, X0, X3, X6)
	TAKE(16, X1, X4, X7)
	TAKE(32, X2, X5, X8)

advance:
	ADDQ $6, AX
	CMPQ AX, CX
	JLE  next
	STORE(0, X0, X3, X6)
	STORE(16, X1, X4, X7)
	STORE(32, X2, X5, X8)

done:
	MOVQ AX, ret+32(FP)
	RET

// TERM adds the two entries of W at an offset, times x_j in X5, to their rows' sums.
#define TERM(offset, sums) \
	MOVUPD offset(DI), X6; \
	MULPD  X5, X6;         \
	ADDPD  X6, sums

// SQUARE adds the squares of two rows' sums to X0.
#define SQUARE(sums) \
	MULPD sums, sums; \
	ADDPD sums, X0

// func vectorSquares(w, x []float64) (sum float64, rows int)
TEXT ·vectorSquares(SB), NOSPLIT, $0-64
	MOVQ  w_base+0(FP), DI
	MOVQ  x_base+24(FP), SI
	MOVQ  x_len+32(FP), CX
	ANDQ  $-8, CX
	XORQ  BX, BX           // the end of the block's rows, and of its columns
	XORPD X0, X0

block:
	CMPQ  BX, CX
	JEQ   done
	ADDQ  $8, BX
	XORQ  AX, AX
	XORPD X1, X1
	XORPD X2, X2
	XORPD X3, X3
	XORPD X4, X4

column:
	MOVSD    (SI)(AX*8), X5
	UNPCKLPD X5, X5
	TERM(0, X1)
	TERM(16, X2)
	TERM(32, X3)
	TERM(48, X4)
	ADDQ     $64, DI
	INCQ     AX
	CMPQ     AX, BX
	JLT      column
	SQUARE(X1)
	SQUARE(X2)
	SQUARE(X3)
	SQUARE(X4)
	JMP      block

done:
	MOVAPD   X0, X1
	UNPCKHPD X1, X1
	ADDSD    X1, X0
	MOVSD    X0, sum+48(FP)
	MOVQ     CX, rows+56(FP)
	RET
