# A model-based search that stops hopeless runs after 2 or 6 epochs.
net: mlp
data: digits
method: bayes
run_cap: 24
metric: {name: val_loss, goal: minimize}
early_terminate: {type: hyperband, min_iter: 2, eta: 3}
runs_per_gpu: auto
parameters:
  lr: {distribution: log_uniform_values, min: 1e-5, max: 1e-1}
  weight_decay: {min: 0.0, max: 0.3}
  hidden: [[32], [128], [64, 64]]
  batch_size: 64
  epochs: 15
