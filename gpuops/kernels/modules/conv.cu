// The kernels for images.

#include "../intrinsics.cuh"

#include "../conv.cu"
#include "../conv_update.cu"
