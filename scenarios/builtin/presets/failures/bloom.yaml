# The BLOOM-176B run, with about one failed GPU a week among 384.
# Source: the BigScience training chronicles. One day for a repair is an assumption.
sources:
  - {name: GPU, component: accelerator, mttf: 2688 d, repair: 1 d}
