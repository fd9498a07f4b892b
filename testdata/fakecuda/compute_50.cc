// The kernels as the PTX for compute_50 has them.

#define __CUDA_ARCH__ 500
#include "intrinsics.h"

namespace {
#include "modules/conv.cu"
#include "modules/dense.cu"
#include "modules/text.cu"
}  // namespace
