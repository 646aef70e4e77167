# The OPT-175B run, which lost about two of its 124 nodes a day.
# Source: the metaseq chronicles; Zhang et al., arXiv 2205.01068, section 2.5. Restarts for
# numerical trouble are not in it. One day for a repair is an assumption.
sources:
  - {name: lost node, component: node, mttf: 62 d, repair: 1 d}
