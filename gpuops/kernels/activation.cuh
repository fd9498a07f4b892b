// Activations, as in activation.go.
#pragma once

enum Activation : int { kIdentity, kReLU };

// activate passes NaN on, which fmaxf would not.
DEVICE float activate(Activation a, float x) { return a == kReLU && x < 0 ? 0 : x; }

// activate_backward returns the gradient at the input, given the output y and its gradient.
DEVICE float activate_backward(Activation a, float y, float dy) { return a == kReLU && y <= 0 ? 0 : dy; }
