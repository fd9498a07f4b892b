// Ops that draw random numbers, as in random.go.

#include "random.cuh"

struct UniformArgs {
  Header header;
  Matrix y;
  float bound;
  unsigned stream;
};

// Blocks share the rows, and a block's threads the columns.
KERNEL(uniform, 2, UniformArgs) {
  const UniformArgs op = *args;
  const Step s(op.header, members, cursor, offset);
  const uint64 key = draw(draw(s.member->seed, kForUniform), op.stream);
  for (int row = blockIdx.x; row < op.y.rows; row += gridDim.x) {
#pragma unroll 1
    for (int col = threadIdx.x; col < op.y.cols; col += kThreads) {
      const int bits = int64(draw(key, int64(row) * op.y.cols + col)) >> 40;
      *s.at(op.y, row, col) = bits * (1.f / (1 << 23)) * op.bound;
    }
  }
}

struct ShuffleArgs {
  Header header;
  Matrix order;
  int half_bits;
  int unused;
};

DEVICE unsigned permute(uint64 key, unsigned i, unsigned n, int half) {
  constexpr int kRounds = 8;
  const unsigned mask = (1u << half) - 1;
  do {
    unsigned left = i >> half, right = i & mask;
#pragma unroll 1
    for (uint64 round = 0; round < kRounds; round++) {
      const unsigned mixed = left ^ (unsigned(draw(key, round << 32 | right)) & mask);
      left = right, right = mixed;
    }
    i = left << half | right;
  } while (i >= n);
  return i;
}

KERNEL(shuffle, 2, ShuffleArgs) {
  const Step s(args->header, members, cursor, offset);
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= args->order.cols) return;
  const uint64 key = draw(draw(s.member->seed, kForShuffle), s.member->epoch);
  reinterpret_cast<unsigned*>(s.at(args->order))[i] = permute(key, i, args->order.cols, args->half_bits);
}
