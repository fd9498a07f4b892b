// What the kernels for text share: rows of token ids, as in tokens.go, and
// the way a block divides rows of embeddings.
#pragma once

#include "table.cuh"

// TokenRow is a row of a table. The zero value is all padding.
struct TokenRow {
  const int* ids;
  int cols;

  // id is 0, as for padding, beyond either end.
  DEVICE int id(int at) const { return unsigned(at) < unsigned(cols) ? global(ids)[at] : 0; }

  // checked is id for a lookup: 0 after a fault.
  DEVICE int checked(const Step& s, int at, int vocabulary) const {
    const int token = id(at);
    return s.in_bounds(Fault::kToken, token, vocabulary) ? token : 0;
  }

  // length finds where the padding starts. It is at least 1.
  DEVICE int length() const {
    int low = 1, high = cols;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (id(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

struct TokenBatch {
  Batch batch;
  int cols;
  int unused;

  DEVICE TokenRow row(const Step& s, int i) const {
    const int index = batch.index(s, i);
    if (index < 0) return {};
    return {static_cast<const int*>(batch.values) + int64(index) * batch.stride, cols};
  }
};

// taps_before is the number of a kernel's taps that come before its position.
DEVICE int taps_before(int taps) { return (taps - 1) / 2; }

// indices is Step::at for a matrix of integers.
DEVICE int* indices(const Step& s, const Matrix& m, int row = 0, int col = 0) {
  return reinterpret_cast<int*>(s.at(m, row, col));
}

// A strip is kStripQuads quads of a row. A block is kStripGroups groups of
// threads, each as wide as a strip.
constexpr int kStripQuads = 16, kStripGroups = kThreads / kStripQuads;

DEVICE unsigned strips(int cols) { return (cols + 4 * kStripQuads - 1) / (4 * kStripQuads); }
DEVICE int strip_col(int strip) { return 4 * (strip * kStripQuads + threadIdx.x % kStripQuads); }
DEVICE int strip_group() { return threadIdx.x / kStripQuads; }

DEVICE void add_scaled(Quad& sum, float scale, const Quad& q) {
#pragma unroll
  for (int j = 0; j < 4; j++) sum.v[j] += scale * q.v[j];
}
