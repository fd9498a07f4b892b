// The kernels for text.

#include "../intrinsics.cuh"

#include "../embedding.cu"
#include "../text_conv.cu"
