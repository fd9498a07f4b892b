// The kernels as compute_80.ptx has them.

#define __CUDA_ARCH__ 800
#include "intrinsics.h"

namespace {
#include "kernels.cu"
}  // namespace
