# The defaults: a minute to notice a crash, three to restart and two to warm up.
# Source: Machine Learning Systems, volume 2 (harvard-edge/cs249r_book). A hang ends with a
# collective's timeout, for which 10 to 30 min is usual (ByteRobust, arXiv 2509.16293).
detection: 1 min
hang_timeout: 10 min
restart: 3 min
warmup: 2 min
