// The kernels as compute_50.ptx has them.

#define __CUDA_ARCH__ 500
#include "intrinsics.h"

namespace {
#include "kernels.cu"
}  // namespace
