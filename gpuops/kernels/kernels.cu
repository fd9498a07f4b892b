// All the kernels, as one module. The compute_80 build multiplies in TF32 on
// tensor cores; the compute_50 build multiplies in fp32 and runs on any card.

#include "intrinsics.cuh"

#include "conv.cu"
#include "conv_update.cu"
#include "cross_entropy.cu"
#include "dropout.cu"
#include "embedding.cu"
#include "linear.cu"
#include "random.cu"
#include "squared_error.cu"
#include "text_conv.cu"

// advance moves a pass's cursor on by offset, at the end of a graph of steps.
KERNEL(advance, 1, void) {
  if (threadIdx.x == 0) *cursor += offset;
}
