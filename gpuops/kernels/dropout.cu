// Dropout on its own, as in dropout.go.

#include "dropout.cuh"

struct DropoutArgs {
  Header header;
  Matrix x, slope;
  unsigned stream;
  int unused;
};

// Blocks share the rows, and a block's threads the quads.
KERNEL(dropout, 2, DropoutArgs) {
  const DropoutArgs op = *args;
  const Step s(op.header, members, cursor, offset);
  const DropoutMask mask(s, op.stream);
  for (int row = blockIdx.x; row < s.count; row += gridDim.x) {
#pragma unroll 1
    for (int col = 4 * threadIdx.x; col < op.x.cols; col += 4 * kThreads) {
      Quad x = load_quad(s.at(op.x, row, col)), slope = load_quad(s.at(op.slope, row, col));
      mask.apply(row, col, x, slope);
      store_quad(s.at(op.x, row, col), x);
      store_quad(s.at(op.slope, row, col), slope);
    }
  }
}
