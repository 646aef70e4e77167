# A blocking checkpoint every hour, as is common on Meta's research clusters.
# Source: Kokolis et al., HPCA 2025, arXiv 2410.21680, as others quote it.
interval: 1 h
