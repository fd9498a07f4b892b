// Dropout's choices, bit for bit those of dropout.go.
#pragma once

#include "random.cuh"

// DropoutMask is the member's dropout at one step, for one layer.
class DropoutMask {
 public:
  DEVICE DropoutMask(const Step& s, unsigned stream)
      : key_(draw(draw(draw(s.member->seed, kForDropout), stream), s.member->steps + s.number)),
        threshold_(s.member->dropout * 65536),
        scale_(1 / (1 - s.member->dropout)) {}

  // apply drops or scales the quads of values and slopes at one place.
  DEVICE void apply(int row, int col, Quad& x, Quad& slope) const {
    const uint64 bits = draw(key_, uint64(row) << 32 | unsigned(col));
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const float factor = (unsigned(bits >> 16 * j) & 0xffff) < threshold_ ? 0 : scale_;
      x.v[j] *= factor;
      slope.v[j] *= factor;
    }
  }

 private:
  uint64 key_;
  unsigned threshold_;
  float scale_;
};
