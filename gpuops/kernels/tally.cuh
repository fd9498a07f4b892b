// How a loss kernel sums its rows.
#pragma once

#include "table.cuh"

struct LossArgs {
  Header header;
  Batch batch;
  Matrix outputs, gradient;
  int tally;
  int unused;
};

// block_sum returns the sum of every thread's value to thread 0, added in a fixed order.
DEVICE float2 block_sum(float2 value) {
  constexpr int kFan = 16;
  static_assert(kFan * kFan == kThreads, "two levels");
  __shared__ float2 partial[kThreads];
#pragma unroll 1
  for (unsigned gap = kFan; gap > 0; gap /= kFan) {
    if (threadIdx.x < gap * kFan) partial[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x >= gap) continue;
#pragma unroll
    for (int i = 1; i < kFan; i++) {
      value.x += partial[threadIdx.x + i * gap].x;
      value.y += partial[threadIdx.x + i * gap].y;
    }
  }
  return value;
}

// add_to_tally adds every thread's share to one of the member's tallies.
DEVICE void add_to_tally(const Step& s, int tally, float2 loss_and_correct) {
  const float2 sum = block_sum(loss_and_correct);
  if (threadIdx.x == 0) {
    s.member->tallies[tally].loss += sum.x;
    s.member->tallies[tally].correct += sum.y;
  }
}
